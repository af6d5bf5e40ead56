// libnvrtc.cc: the real NVRTC, which it is linked to, but every program is also built for
// the host. It serves one program at a time.

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <unistd.h>

#include <vector>

#include "folder.h"

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

namespace {

struct File {
  std::string name, text;
};
std::vector<File> files;
std::vector<std::string> kernels;

bool run(const std::string& command) { return system(command.c_str()) == 0; }

bool write(const std::string& name, const std::string& text) {
  FILE* f = fopen(name.c_str(), "w");
  if (!f && run("mkdir -p '" + name.substr(0, name.rfind('/')) + "'")) f = fopen(name.c_str(), "w");
  return f && fputs(text.c_str(), f) >= 0 && fclose(f) == 0;
}

std::string code_of(nvrtcProgram program) {
  size_t size = 0;
  nvrtcGetCUBINSize(program, &size);
  const bool ptx = size == 0;
  if (ptx) nvrtcGetPTXSize(program, &size);
  std::string code(size, 0);
  (ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, code.data());
  return code;
}

}  // namespace

#pragma GCC visibility push(default)

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int count,
                               const char* const* headers, const char* const* names) {
  files = {{name, source}};
  kernels.clear();
  for (int i = 0; i < count; i++) files.push_back({names[i], headers[i]});
  return REAL(nvrtcCreateProgram)(program, source, name, count, headers, names);
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* name) {
  if (name[0] != '&') kernels.push_back(name);  // which is a variable
  return REAL(nvrtcAddNameExpression)(program, name);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  if (nvrtcResult result = REAL(nvrtcCompileProgram)(program, count, options)) return result;
  // The sources lie deep enough for a header to be named ../x.h.
  const std::string folder = folder_of(code_of(program).c_str()), sources = folder + "/a/b/";
  const std::string main = "#include \"../../../shim.h\"\n#include \"" + files[0].name + "\"\n";
  std::string defines;
  bool ok = write(folder + "/0.part", main);
  // Asking for another kernel of a file may give the same code, so a folder keeps the earlier ones.
  for (const std::string& kernel : kernels) {
    const char* symbol;
    nvrtcGetLoweredName(program, kernel.c_str(), &symbol);
    ok = ok && write(folder + "/" + std::to_string(std::hash<std::string>()(symbol)) + ".part",
                     "SHIM_EXPORT shim::Kernel shim_" + std::string(symbol) + "() { return shim::describe<&" + kernel + " >(); }\n");
  }
  for (int i = 0; i < count; i++)
    if (strncmp(options[i], "-D", 2) == 0) defines += " '" + std::string(options[i]) + "'";
  for (const File& f : files) ok = ok && write(sources + f.name, f.text);
  // C++ has nothing that a macro could turn "extern __shared__" into.
  ok = ok && run("cd '" + sources + "' && cat ../../*.part > main.cc && sed -Ei " +
                 R"('s/extern __shared__ (.*) (\w+)\[\];/auto* \2 = (\1*)shim::block->dynamic_shared;/' ')" + files[0].name +
                 "' && c++ $SHIM_FLAGS -D__CUDACC_RTC__ -I." + defines + " -o ../../module.so main.cc");
  return ok ? NVRTC_SUCCESS : NVRTC_ERROR_INTERNAL_ERROR;
}
