// Numbers the stream captures from which graphs are made, and counts their events.
#pragma once
#include <stdbool.h>

#include "../format.h"

// Must be called when a stream capture begins. Until the first call, capture_of_stream returns 0 without asking the
// driver.
void capture_expect(void);

// Returns the number of the capture that the stream is in, or 0 if it is in none. The caller must not hold the record's
// lock.
uint32_t capture_of_stream(uint64_t stream);

uint32_t capture_event_count(uint32_t capture);

// The caller of these two functions must hold the record's lock.
void capture_count_event(const struct fl_event *event);
bool capture_came_after(uint64_t sequence);
