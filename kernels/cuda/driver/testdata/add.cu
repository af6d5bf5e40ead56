struct Params {
  unsigned long long *data, *threads, addend;
};

__global__ void add(Params p) {
  p.data[blockIdx.x * blockDim.x + threadIdx.x] += p.addend;
  *p.threads = blockDim.x;
}
