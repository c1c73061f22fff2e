// A library with state, which shows whether two loads share one copy.
extern "C" __attribute__((visibility("default"))) int count_calls() {
  static int calls = 0;
  return ++calls;
}
