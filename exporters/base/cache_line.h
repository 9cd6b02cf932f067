/* cache_line.h: the unit in which processors fetch memory, and in which threads contend for it. */
#pragma once

#define CACHE_LINE 64
