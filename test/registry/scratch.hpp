// Files that last as long as one test.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "test/support/result.hpp"
#include "test/support/settings.hpp"

namespace dapple::test {

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "registry-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) fail_system(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  // Makes the folders on the way, and returns the file's path.
  std::string write(const std::string& name, const std::string& contents) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    if (!(std::ofstream(file, std::ios::binary) << contents)) fail_system(file);
    return file;
  }

 private:
  std::string path_;
};

}  // namespace dapple::test
