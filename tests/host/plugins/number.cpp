// All that tells the two transient plugins apart, so that they have their functions at the same offsets.
extern "C" [[gnu::visibility("hidden")]] int plugin_number() { return PLUGIN_NUMBER; }
