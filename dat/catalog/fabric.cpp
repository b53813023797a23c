#include "dat/catalog/fabric.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "dat/os/host/file.hpp"

namespace dapple::registry {
namespace {

constexpr std::size_t kLargestAttribute = 4096;
// A GID table has up to a thousand slots. It fills from the front, and removed addresses leave holes.
constexpr unsigned kLongestGidHole = 32;
constexpr std::size_t kGuidDigits = 16;

class Path {
 public:
  [[gnu::format(printf, 2, 3)]] explicit Path(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(chars_, sizeof chars_, format, arguments);
    va_end(arguments);
  }
  const char* get() const { return chars_; }

 private:
  char chars_[1024];
};

// The port's GUID, which ends both its first GID and the link address of each of its IPoIB interfaces.
struct Guid {
  explicit Guid(std::string_view text) {
    std::size_t count = 0;
    for (auto digit = text.rbegin(); digit != text.rend() && count < kGuidDigits; ++digit) {
      if (*digit != ':') digits[count++] = *digit;
    }
  }
  bool matches(const Guid& other) const { return digits[0] != '\0' && std::strcmp(digits, other.digits) == 0; }

  char digits[kGuidDigits + 1] = "";
};

class Surveyor {
 public:
  Surveyor(Fabric& fabric, const char* sysfs) : fabric_(fabric), sysfs_(sysfs) {}

  bool run() {
    for (const os::FileName& device : list(Path("%s/class/infiniband", sysfs_))) {
      const Path folder("%s/class/infiniband/%s", sysfs_, device.chars);
      if (!has_connections(folder)) continue;
      for (const os::FileName& port : list(Path("%s/ports", folder.get()))) add_port(device, folder, port);
    }
    if (!fabric_.ports.empty()) note(os::list_interface_addresses(fabric_.addresses));
    return !exhausted_;
  }

 private:
  void note(int error) { exhausted_ = exhausted_ || error == ENOMEM; }

  os::Array<os::FileName> list(const Path& folder) {
    os::Array<os::FileName> names;
    note(os::list_directory(folder.get(), names));
    return names;
  }

  // The attribute's first line, good until the next read; empty if it cannot be read.
  std::string_view read(const Path& folder, const char* attribute) {
    const int error = os::read_file(Path("%s/%s", folder.get(), attribute).get(), kLargestAttribute, contents_);
    note(error);
    if (error != 0) return {};
    return {contents_.begin(), std::find(contents_.begin(), contents_.end(), '\n')};
  }

  // The other kinds of node, such as "7: unspecified", carry only datagrams.
  bool has_connections(const Path& device_folder) {
    const std::string_view type = read(device_folder, "node_type");
    return !type.ends_with("unspecified") && type.find("usNIC") == std::string_view::npos;
  }

  void add_port(const os::FileName& device, const Path& device_folder, const os::FileName& name) {
    const Path folder("%s/ports/%s", device_folder.get(), name.chars);
    Port port{device, static_cast<unsigned>(std::strtoul(name.chars, nullptr, 10)), Link::infiniband, false};
    if (port.number == 0) return;  // A switch's management port.
    port.active = read(folder, "state").ends_with(" ACTIVE");
    if (read(folder, "link_layer") == "Ethernet") port.link = Link::roce;
    if (read(device_folder, "node_type").ends_with("RNIC")) port.link = Link::iwarp;
    if (!fabric_.ports.push_back(port)) return note(ENOMEM);

    if (port.link == Link::infiniband) return add_ipoib_interfaces(folder);
    const std::size_t before = fabric_.interfaces.size();
    add_gid_interfaces(folder);
    if (fabric_.interfaces.size() == before) add_device_interfaces(device_folder, port.number);
  }

  void add_ipoib_interfaces(const Path& port_folder) {
    const Guid guid(read(port_folder, "gids/0"));
    for (const os::FileName& name : list(Path("%s/class/net", sysfs_))) {
      const Path folder("%s/class/net/%s", sysfs_, name.chars);
      if (guid.matches(Guid(read(folder, "address")))) add_interface(name.chars);
    }
  }

  // This finds VLANs and bonds too.
  void add_gid_interfaces(const Path& port_folder) {
    for (unsigned index = 0, hole = 0; hole < kLongestGidHole; ++index) {
      const std::string_view name = read(port_folder, Path("gid_attrs/ndevs/%u", index).get());
      hole = name.empty() ? hole + 1 : 0;
      add_interface(name);
    }
  }

  // For a port with no GID: it is down, or it is iWARP on an old kernel.
  void add_device_interfaces(const Path& device_folder, unsigned port_number) {
    add_interface(read(device_folder, "parent"));
    for (const os::FileName& name : list(Path("%s/device/net", device_folder.get()))) {
      const Path folder("%s/device/net/%s", device_folder.get(), name.chars);
      if (read(folder, "dev_port") == Path("%u", port_number - 1).get()) add_interface(name.chars);
    }
  }

  void add_interface(std::string_view name) {
    if (name.empty() || name.size() >= IFNAMSIZ) return;
    RdmaInterface interface { "", fabric_.ports.size() - 1 };
    std::copy(name.begin(), name.end(), interface.name);
    for (const RdmaInterface& known : fabric_.interfaces) {
      if (known.port == interface.port && name == known.name) return;
    }
    if (!fabric_.interfaces.push_back(interface)) note(ENOMEM);
  }

  Fabric& fabric_;
  const char* const sysfs_;
  os::Array<char> contents_;
  bool exhausted_ = false;
};

}  // namespace

bool survey_fabric(Fabric& fabric, const char* sysfs) { return Surveyor(fabric, sysfs).run(); }

}  // namespace dapple::registry
