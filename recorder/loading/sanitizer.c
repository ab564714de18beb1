// A program that is built with AddressSanitizer refuses to start with a preloaded library, unless that check is turned
// off. `faultline capture` turns it off in ASAN_OPTIONS, but a launch script may overwrite that variable, so the option
// is also made a default here.
EXPORTED const char *sanitizer_options(void) __asm__("__asan_default_options");
__attribute__((no_sanitize("address", "thread", "undefined"))) const char *sanitizer_options(void) {
  return "verify_asan_link_order=0";
}
