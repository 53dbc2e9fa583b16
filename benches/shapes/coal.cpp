// coal's queries over arrays of poses, so that no call from Python counts against it.

#include <coal/BVH/BVH_model.h>
#include <coal/collision.h>
#include <coal/distance.h>
#include <coal/octree.h>
#include <coal/shape/convex.h>
#include <coal/shape/geometric_shapes.h>

using Geometry = std::shared_ptr<coal::CollisionGeometry>;

namespace {

Geometry *kept(Geometry geometry) {
  geometry->computeLocalAABB();
  return new Geometry(geometry);
}

// From a position and a quaternion.
coal::Transform3s pose(const double *row) {
  return {coal::Quatf(row[6], row[3], row[4], row[5]), coal::Vec3s(row[0], row[1], row[2])};
}

} // namespace

extern "C" {

Geometry *sphere(const double *it) { return kept(std::make_shared<coal::Sphere>(it[0])); }
Geometry *box(const double *it) { return kept(std::make_shared<coal::Box>(it[0], it[1], it[2])); }
Geometry *capsule(const double *it) { return kept(std::make_shared<coal::Capsule>(it[0], it[1])); }
Geometry *cylinder(const double *it) {
  return kept(std::make_shared<coal::Cylinder>(it[0], it[1]));
}

Geometry *mesh(const double *corners, int triangles) {
  auto model = std::make_shared<coal::BVHModel<coal::OBBRSS>>();
  model->beginModel();
  for (const double *it = corners; it < corners + 9 * triangles; it += 9) {
    model->addTriangle(coal::Vec3s(it), coal::Vec3s(it + 3), coal::Vec3s(it + 6));
  }
  model->endModel();
  return kept(model);
}

Geometry *hull(const double *points, int count) {
  auto all = std::make_shared<std::vector<coal::Vec3s>>();
  for (int at = 0; at < count; ++at) {
    all->emplace_back(points + 3 * at);
  }
  return kept(Geometry(coal::ConvexBase::convexHull(all, count, false)));
}

Geometry *octree(const double *points, int count, const double *resolution) {
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>;
  return kept(coal::makeOctree(Eigen::Map<const Rows>(points, count, 3), *resolution));
}

void in_contact(Geometry *a, Geometry *b, const double *poses, int count, double *answers) {
  coal::ComputeCollision collide(a->get(), b->get());
  coal::CollisionRequest request;
  request.enable_contact = false;
  request.distance_upper_bound = 0;
  coal::CollisionResult result;
  for (int at = 0; at < count; ++at) {
    result.clear();
    answers[at] = collide(coal::Transform3s(), pose(poses + 7 * at), request, result) > 0;
  }
}

void signed_distance(Geometry *a, Geometry *b, const double *poses, int count, double *answers) {
  coal::ComputeDistance distance(a->get(), b->get());
  coal::DistanceRequest request;
  coal::DistanceResult result;
  for (int at = 0; at < count; ++at) {
    result.clear();
    answers[at] = distance(coal::Transform3s(), pose(poses + 7 * at), request, result);
  }
}
}
