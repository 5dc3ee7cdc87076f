#pragma once

#include <vector>

// Counts percentages in bins of ten: 0 to 9, 10 to 19, and so on. The last bin also takes 100.
std::vector<int> histogram(const std::vector<int> &percentages);
