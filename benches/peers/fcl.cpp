// Answers the benchmarks' queries with FCL, on OBBRSS trees.
//
// Usage: fcl QUERIES contact|distance
// QUERIES is text. It has the number of meshes; for each, its vertex and face counts, its vertices
// and its faces; the number of queries; and for each query two of `mesh x y z qx qy qz qw`.
// The output is the seconds that one pass over the queries took, then each one's answer:
// 0 or 1 for a first contact, or the distance.

#include <fcl/geometry/bvh/BVH_model.h>
#include <fcl/math/bv/OBBRSS.h>
#include <fcl/narrowphase/collision.h>
#include <fcl/narrowphase/distance.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

using Model = fcl::BVHModel<fcl::OBBRSSd>;

struct Placed {
  const Model *model = nullptr;
  fcl::Transform3d pose = fcl::Transform3d::Identity();
};

std::size_t read_count(std::istream &in) {
  std::size_t count = 0;
  in >> count;
  return count;
}

void read_model(std::istream &in, Model &model) {
  std::vector<fcl::Vector3d> vertices(read_count(in));
  std::vector<fcl::Triangle> faces(read_count(in));
  for (auto &vertex : vertices) {
    in >> vertex.x() >> vertex.y() >> vertex.z();
  }
  for (auto &face : faces) {
    in >> face[0] >> face[1] >> face[2];
  }
  model.beginModel();
  model.addSubModel(vertices, faces);
  model.endModel();
}

Placed read_placed(std::istream &in, const std::vector<Model> &models) {
  Placed placed{&models.at(read_count(in))};
  fcl::Vector3d shift;
  fcl::Quaterniond turn;
  in >> shift.x() >> shift.y() >> shift.z() >> turn.x() >> turn.y() >> turn.z() >> turn.w();
  placed.pose.translation() = shift;
  placed.pose.linear() = turn.toRotationMatrix();
  return placed;
}

} // namespace

int main(int argc, char **argv) {
  std::ifstream in(argc == 3 ? argv[1] : "");
  std::vector<Model> models(read_count(in));
  for (auto &model : models) {
    read_model(in, model);
  }
  std::vector<std::array<Placed, 2>> queries(read_count(in));
  for (auto &query : queries) {
    query = {read_placed(in, models), read_placed(in, models)};
  }
  if (!in) {
    std::cerr << "usage: fcl QUERIES contact|distance, with a whole file of queries\n";
    return 2;
  }

  const fcl::CollisionRequestd request; // One contact at most, and none of its details.
  fcl::CollisionResultd result;
  const fcl::DistanceRequestd distance_request(true); // With the closest points.
  fcl::DistanceResultd nearest;
  const bool wants_distance = std::string(argv[2]) == "distance";
  std::vector<double> answers;
  answers.reserve(queries.size());
  const auto start = std::chrono::steady_clock::now();
  for (const auto &[a, b] : queries) {
    if (wants_distance) {
      nearest.clear();
      fcl::distance(a.model, a.pose, b.model, b.pose, distance_request, nearest);
      answers.push_back(std::max(0.0, nearest.min_distance));
    } else {
      result.clear();
      answers.push_back(fcl::collide(a.model, a.pose, b.model, b.pose, request, result) > 0);
    }
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout.precision(17);
  std::cout << taken.count() << '\n';
  for (const double answer : answers) {
    std::cout << answer << '\n';
  }
}
