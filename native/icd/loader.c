// The entry points through which an ICD loader finds the others (the cl_khr_icd extension).
#include "icd.h"

#include <string.h>

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
  if (get_connection()) return clGetPlatformIDs(num_entries, platforms, num_platforms);
  if (num_platforms) *num_platforms = 0;
  return CL_PLATFORM_NOT_FOUND_KHR;
}

void *clGetExtensionFunctionAddress(const char *func_name) {
  if (!func_name) return NULL;
  for (const NamedFunction *entry = extension_functions; entry->name; entry++) {
    if (!strcmp(entry->name, func_name)) return (void *)(uintptr_t)entry->function;
  }
  return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name) {
  cl_platform_id ours;
  if (clGetPlatformIDs(1, &ours, NULL) != CL_SUCCESS || platform != ours) return NULL;
  return clGetExtensionFunctionAddress(func_name);
}
