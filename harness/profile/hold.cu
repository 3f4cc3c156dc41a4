// Keeps the GPU busy while the host queues an event, a kernel and another event. On an idle GPU the
// time between the two would include the host's time to launch.
extern "C" __global__ void hold(long long cycles) {
    long long start = clock64();
    while (clock64() - start < cycles) continue;
}
