// A program that is told of a GPU fault often exits or aborts at once, while the driver is still writing the dump.
#pragma once

// Blocks the calling thread until the dump is written, or until it is clear that none will be. Later calls return at
// once.
void dump_wait(void);
