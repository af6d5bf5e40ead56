// folder.h: where libnvrtc.cc leaves the host's build of a module, and libcuda.cc finds it.

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include <string>

// folder_of takes a cubin or PTX, whose length the driver is never told.
inline std::string folder_of(const char* code) {
  size_t size = strlen(code);
  if (strncmp(code, ELFMAG, SELFMAG) == 0) {
    auto* header = reinterpret_cast<const Elf64_Ehdr*>(code);
    size = header->e_shoff + header->e_shnum * header->e_shentsize;
  }
  return getenv("SHIM_MODULES") + ("/" + std::to_string(std::hash<std::string>()({code, size})));
}
