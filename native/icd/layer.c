// The library as a layer of the ICD loader (the cl_loader_layers extension). A loader finds the
// platform through a call's first handle, so it refuses a NULL one itself, and the checker would not
// see that mistake. A layer comes before that, and this one sends every call straight here.
#include "icd.h"

#include <stdlib.h>
#include <string.h>

enum { CL_LAYER_API_VERSION = 0x4240, CL_LAYER_API_VERSION_100 = 100 };

// The loader fills each empty slot with what it would have done anyway.
static Function layer_table[DISPATCH_TABLE_LENGTH];

EXPORTED cl_int clGetLayerInfo(cl_uint param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret) {
  const cl_uint version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version)) return CL_INVALID_VALUE;
  if (param_value) memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

// A child process may have chosen other platforms, whose handles must not come here.
static bool is_only_platform(void) {
  const char *vendors = getenv("OCL_ICD_VENDORS");
  return vendors && !strncmp(vendors, native_folder, strlen(native_folder)) && !getenv("OCL_ICD_FILENAMES");
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const Function *target_dispatch, cl_uint *num_entries_ret,
                            const Function **layer_dispatch_ret) {
  if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret) return CL_INVALID_VALUE;
  cl_uint count = num_entries < DISPATCH_TABLE_LENGTH ? num_entries : DISPATCH_TABLE_LENGTH;
  for (cl_uint i = 0; i < count && is_only_platform(); i++) {
    Function own = dispatch_table[i];
    bool is_the_loaders = own == (Function)clGetPlatformIDs || own == (Function)clGetExtensionFunctionAddress;
    layer_table[i] = is_the_loaders ? NULL : own;
  }
  *num_entries_ret = count;
  *layer_dispatch_ret = layer_table;
  return CL_SUCCESS;
}

// Loaders of May 2026 and later skip a layer that lacks these two. No property is defined yet.
EXPORTED cl_int clInitLayerWithProperties(cl_uint num_entries, const Function *target_dispatch,
                                          cl_uint *num_entries_ret, const Function **layer_dispatch_ret,
                                          const cl_ulong *properties) {
  if (properties && properties[0]) return CL_INVALID_PROPERTY;
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

EXPORTED cl_int clDeinitLayer(void) { return CL_SUCCESS; }
