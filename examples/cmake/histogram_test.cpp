// Both tests' assertions hold. Only `cleat check` shows that one of them writes out of bounds.
#include "histogram.h"

#include <gtest/gtest.h>

TEST(Histogram, CountsByTens) { EXPECT_EQ(histogram({3, 15, 19, 99})[1], 2); }

TEST(Histogram, TakesBothEnds) { EXPECT_EQ(histogram({0, 100})[0], 1); }
