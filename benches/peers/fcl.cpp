// Answers the benchmarks' queries with FCL, on OBBRSS trees.
//
// Usage: fcl QUERIES contact|distance|impact
// QUERIES is text. It has the number of meshes; for each, its vertex and face counts, its vertices
// and its faces; the number of queries; and for each query two of `mesh x y z qx qy qz qw`.
// The output is the seconds that one pass over the queries took, then each one's answer:
// 0 or 1 for a first contact, or the distance. For `impact`, every two queries are the start and
// the end of the second mesh's motion, and the answer is the time of impact or -1.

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
  model.computeLocalAABB();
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

// The greatest distance of a vertex from a point.
double radius_about(const Model &model, const fcl::Vector3d &center) {
  double radius = 0;
  for (int at = 0; at < model.num_vertices; ++at) {
    radius = std::max(radius, (model.vertices[at] - center).norm());
  }
  return radius;
}

// Plain conservative advancement: each step is the distance over a bound on any point's speed.
double time_of_impact(const Placed &fixed, const Placed &start, const Placed &end, double radius,
                      double tolerance) {
  const fcl::Vector3d shift = end.pose.translation() - start.pose.translation();
  const fcl::AngleAxisd turn(end.pose.linear() * start.pose.linear().transpose());
  const double speed = shift.norm() + turn.angle() * radius;
  const fcl::DistanceRequestd request;
  for (double time = 0; time <= 1;) {
    fcl::Transform3d pose = start.pose;
    pose.translation() += time * shift;
    pose.linear() = fcl::AngleAxisd(time * turn.angle(), turn.axis()) * start.pose.linear();
    fcl::DistanceResultd result;
    fcl::distance(fixed.model, fixed.pose, start.model, pose, request, result);
    if (result.min_distance <= tolerance) {
      return time;
    }
    time += result.min_distance / speed;
  }
  return -1;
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
    std::cerr << "usage: fcl QUERIES contact|distance|impact, with a whole file of queries\n";
    return 2;
  }

  const fcl::CollisionRequestd request; // One contact at most, and none of its details.
  fcl::CollisionResultd result;
  const fcl::DistanceRequestd distance_request(true); // With the closest points.
  fcl::DistanceResultd nearest;
  const bool wants_distance = std::string(argv[2]) == "distance";
  std::vector<double> answers;
  answers.reserve(queries.size());
  const bool wants_impact = std::string(argv[2]) == "impact";
  const double radius = radius_about(models.back(), fcl::Vector3d::Zero());
  const double tolerance = 2e-6 * std::min(models.front().aabb_radius, models.back().aabb_radius);
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t at = 1; wants_impact && at < queries.size(); at += 2) {
    const auto &[fixed, from] = queries[at - 1];
    answers.push_back(time_of_impact(fixed, from, queries[at][1], radius, tolerance));
  }
  for (const auto &[a, b] : queries) {
    if (wants_distance) {
      nearest.clear();
      fcl::distance(a.model, a.pose, b.model, b.pose, distance_request, nearest);
      answers.push_back(std::max(0.0, nearest.min_distance));
    } else if (!wants_impact) {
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
