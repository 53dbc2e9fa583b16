// Answers the narrow-phase benchmark's queries with FCL: OBBRSS trees, first contact.
//
// Usage: fcl QUERIES
// QUERIES is text. It has the number of meshes; for each, its vertex and face counts, its vertices
// and its faces; the number of queries; and for each query two of `mesh x y z qx qy qz qw`.
// The output is the seconds that one pass over the queries took, then a 0 or 1 for each query.

#include <fcl/geometry/bvh/BVH_model.h>
#include <fcl/math/bv/OBBRSS.h>
#include <fcl/narrowphase/collision.h>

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
  std::ifstream in(argc == 2 ? argv[1] : "");
  std::vector<Model> models(read_count(in));
  for (auto &model : models) {
    read_model(in, model);
  }
  std::vector<std::array<Placed, 2>> queries(read_count(in));
  for (auto &query : queries) {
    query = {read_placed(in, models), read_placed(in, models)};
  }
  if (!in) {
    std::cerr << "usage: fcl QUERIES, a whole file of queries\n";
    return 2;
  }

  const fcl::CollisionRequestd request; // One contact at most, and none of its details.
  fcl::CollisionResultd result;
  std::string answers;
  answers.reserve(queries.size());
  const auto start = std::chrono::steady_clock::now();
  for (const auto &[a, b] : queries) {
    result.clear();
    answers += fcl::collide(a.model, a.pose, b.model, b.pose, request, result) > 0 ? '1' : '0';
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << taken.count() << '\n' << answers << '\n';
}
