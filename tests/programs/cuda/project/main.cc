#include <cstdio>

int first_value(bool waits);

int main(int argc, char** /*argv*/) { std::printf("%d\n", first_value(argc == 1)); }
