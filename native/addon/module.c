// Registers the addon's functions, and converts their arguments and results.
#include "addon.h"

#include <string.h>

int64_t integer(const Arguments *arguments, int index) {
  int64_t value = 0;
  napi_get_value_int64(arguments->env, arguments->values[index], &value);
  return value;
}

void *address(const Arguments *arguments, int index) { return (void *)(intptr_t)integer(arguments, index); }

void *elements(const Arguments *arguments, int index, size_t *length) {
  void *data = NULL;
  napi_get_typedarray_info(arguments->env, arguments->values[index], NULL, length, &data, NULL, NULL);
  return data;
}

napi_value number(const Arguments *arguments, double value) {
  napi_value result = NULL;
  napi_create_double(arguments->env, value, &result);
  return result;
}

napi_value throw_if(const Arguments *arguments, int error) {
  if (error) napi_throw_error(arguments->env, NULL, strerror(error));
  return NULL;
}

static napi_value call_export(napi_env env, napi_callback_info info) {
  Arguments arguments = {.env = env};
  void *entry;
  napi_get_cb_info(env, info, &(size_t){MAX_ARGUMENTS}, arguments.values, NULL, &entry);
  return ((const Export *)entry)->function(&arguments);
}

static void register_all(napi_env env, napi_value exports, const Export *entry) {
  for (; entry->name; entry++) {
    napi_value function;
    napi_create_function(env, entry->name, NAPI_AUTO_LENGTH, call_export, (void *)entry, &function);
    napi_set_named_property(env, exports, entry->name, function);
  }
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  register_all(env, exports, system_exports);
  register_all(env, exports, pool_exports);
  return exports;
}
