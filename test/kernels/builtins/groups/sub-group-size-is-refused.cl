// No device has sub-groups of 12.
__attribute__((intel_reqd_sub_group_size(12))) kernel void k(void) {} // error: requires sub-groups of 12
