// Finds the overlapping pairs of the broad-phase benchmark's frames with Bullet's btDbvtBroadphase.
//
// Usage: bullet COUNT
// Each frame comes on standard input as COUNT AABBs of six doubles: min x y z, max x y z. The
// answer is a line with the seconds taken, the number of pairs, and the sum of (a + 1) * (b + 1)
// over them.

#include <btBulletCollisionCommon.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using Aabb = std::array<double, 6>;

btVector3 corner(const Aabb &aabb, std::size_t first) {
  return {static_cast<btScalar>(aabb[first]), static_cast<btScalar>(aabb[first + 1]),
          static_cast<btScalar>(aabb[first + 2])};
}

bool overlap(const Aabb &a, const Aabb &b) {
  return (a[0] <= b[3]) & (b[0] <= a[3]) & (a[1] <= b[4]) & (b[1] <= a[4]) & (a[2] <= b[5]) &
         (b[2] <= a[5]);
}

} // namespace

int main(int argc, char **argv) {
  const std::size_t count = argc == 2 ? std::strtoul(argv[1], nullptr, 10) : 0;
  std::vector<Aabb> aabbs(count), before(count);
  std::vector<btBroadphaseProxy *> proxies(count);
  std::vector<std::array<std::uint32_t, 2>> pairs;
  btDbvtBroadphase tree;
  tree.setVelocityPrediction(1);

  while (count > 0 && std::fread(aabbs.data(), sizeof(Aabb), count, stdin) == count) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < count; ++i) {
      const btVector3 low = corner(aabbs[i], 0), high = corner(aabbs[i], 3);
      if (proxies[i] == nullptr) {
        proxies[i] = tree.createProxy(low, high, BOX_SHAPE_PROXYTYPE, &aabbs[i], 1, 1, nullptr);
      } else if (aabbs[i] != before[i]) { // An engine does not update a body at rest.
        tree.setAabb(proxies[i], low, high, nullptr);
      }
    }
    tree.calculateOverlappingPairs(nullptr);
    pairs.clear();
    const auto &cached = tree.getOverlappingPairCache()->getOverlappingPairArray();
    for (int i = 0; i < cached.size(); ++i) {
      const auto *a = static_cast<const Aabb *>(cached[i].m_pProxy0->m_clientObject);
      const auto *b = static_cast<const Aabb *>(cached[i].m_pProxy1->m_clientObject);
      if (overlap(*a, *b)) {
        pairs.push_back({static_cast<std::uint32_t>(a - aabbs.data()),
                         static_cast<std::uint32_t>(b - aabbs.data())});
      }
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    before = aabbs;
    unsigned long long sum = 0;
    for (const auto &[a, b] : pairs) {
      sum += (a + 1ULL) * (b + 1ULL);
    }
    std::printf("%.9f %zu %llu\n", taken.count(), pairs.size(), sum);
    std::fflush(stdout);
  }
}
