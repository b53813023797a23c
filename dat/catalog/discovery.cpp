#include "dat/catalog/discovery.hpp"

#include <dat2/udat.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "dat/config/names.hpp"

namespace dapple::registry {
namespace {

Entry make_entry(Source source, const char* name, const char* library, const char* parameters, bool listed) {
  Entry entry{{name, library, parameters, DAT_VERSION_MAJOR, DAT_VERSION_MINOR}};
  entry.source = source;
  entry.listed = listed;
  return entry;
}

class Namer {
 public:
  Namer(Catalog& catalog, os::Array<Entry>& found) : catalog_(catalog), found_(found) {}

  bool name_interface(const RdmaInterface& interface) {
    const Link link = catalog_.fabric.ports[interface.port].link;
    const char* parameters = keep("%s 0", interface.name);
    const char* name = keep("ofa-v2-%s%s", link == Link::infiniband ? "" : "cma-roe-", interface.name);
    return add(name, kRdmaCmLibrary, parameters, true) &&
           (link != Link::iwarp || add("ofa-v2-iwarp", kRdmaCmLibrary, parameters, false));
  }

  // Some MPIs open all that is listed and look at only the first few, so a port is listed under one name.
  bool name_port(const Port& port) {
    if (port.link == Link::iwarp) return true;  // It connects only through rdma_cm.
    const char* parameters = keep("%s %u", port.device.chars, port.number);
    const auto add_name = [&](const char* prefix, const char* suffix, bool listed) {
      const char* name = keep("ofa-v2-%s%s-%u%s", prefix, port.device.chars, port.number, suffix);
      return add(name, kSocketCmLibrary, parameters, listed);
    };
    return add_name("", "", true) && add_name("", "s", false) && add_name("", "u", false) &&
           (port.link != Link::roce || add_name("scm-roe-", "", false));
  }

 private:
  // Null if memory runs out.
  [[gnu::format(printf, 2, 3)]] const char* keep(const char* format, ...) {
    char text[DAT_NAME_MAX_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return catalog_.strings.push_back(os::Owned<char>(os::duplicate(text))) ? catalog_.strings.back().get() : nullptr;
  }

  bool add(const char* name, const char* library, const char* parameters, bool listed) {
    if (name == nullptr || parameters == nullptr) return false;
    const auto has_name = [&](const Entry& entry) { return std::strcmp(entry.name, name) == 0; };
    return std::any_of(found_.begin(), found_.end(), has_name) ||
           found_.push_back(make_entry(Source::discovered, name, library, parameters, listed));
  }

  Catalog& catalog_;
  os::Array<Entry>& found_;
};

}  // namespace

bool discover_entries(Catalog& catalog, os::Array<Entry>& found) {
  Namer namer(catalog, found);
  const Fabric& fabric = catalog.fabric;
  // Where a host has both, its Ethernet ports are seldom meant for the computation.
  for (const bool infiniband : {true, false}) {
    const auto is_due = [&](const Port& port) { return (port.link == Link::infiniband) == infiniband; };
    for (const RdmaInterface& interface : fabric.interfaces) {
      if (is_due(fabric.ports[interface.port]) && !namer.name_interface(interface)) return false;
    }
    for (const Port& port : fabric.ports) {
      if (is_due(port) && !namer.name_port(port)) return false;
    }
  }
  return true;
}

Entry embedded_entry() { return make_entry(Source::built_in, kEmbeddedName, kEmbeddedLibrary, "", false); }

}  // namespace dapple::registry
