"""Updates the table of people from each message of boxes or of 3D detections."""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from itertools import compress

import numpy as np

from aol_ros.common.notices import Notice
from aol_ros.geometry.mounting import Mounting
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.vectors import (
    norms,
)
from aol_ros.people.cameras import Camera
from aol_ros.people.detections import UNTRUSTED_SCORE
from aol_ros.people.frames import Frame
from aol_ros.people.locating import boxes, depth
from aol_ros.people.locating.robot import Robot
from aol_ros.people.ranging.ranger import Ranger, Sightings
from aol_ros.people.ranging.view import View
from aol_ros.people.table import PersonTable, scales_of

NEW_GROUND_M = 15.0  # after this distance, or a turn of a radian, the camera sees other ground
SETTLED_S = 0.3  # a track must be older than this to help tell a jump in the odometry
KEPT_WITHIN_M = 7.0  # of the robot, someone is kept for longer where no sensor can see
UNKNOWN_DISTANCE_M = 4.0  # for positions in the fixed frame, with no robot in TF
SILENT_S = 1.5  # after so long without boxes, a camera no longer tells who is missed
TRUSTED_LAG_S = 0.25  # a measurement that is moved on by more than this is not learned from
STANDING = 0.2  # m/s


class Locator:
    """A message's `lag` is how far it is behind the table's time, because of another topic."""

    def __init__(self, table: PersonTable, robot: Robot, notices: Counter[Notice]) -> None:
        self.table, self.robot, self._notices = table, robot, notices

    def add_boxes(self, frame: Frame, rows: np.ndarray, camera: Camera, lag: float) -> bool:
        """`rows` are the boxes' people in the table. Returns whether they could be placed."""
        assert camera.lens
        table, robot, found, now = self.table, self.robot, frame.detections, self.table.clock.time
        if not (mounting := robot.mounting(camera.lens.frame, True, found.stamp_ns, now)):
            self._notices[Notice.NOT_IN_TF] += 1
            return False
        table.coast()
        x, y = (
            camera.lens.size.width / frame.size.width,
            camera.lens.size.height / frame.size.height,
        )
        outlines = camera.look(mounting, found.boxes * np.array([x, y, x, y]))
        ranger, mount = self._ranger(camera, mounting), mounting.below
        camera.faces_ahead = mounting.faces_ahead
        elapsed, camera.ranged_at = frame.time - camera.ranged_at, frame.time

        def measure() -> Sightings:
            to_camera = pose.inverse
            places = to_camera.move(people["state"][:, :2] - lag * people["state"][:, 2:])
            spreads = to_camera.turn_covariances(people["covariance"][:, :2, :2])
            places /= scales_of(people)[:, None]
            return ranger.measure(people, outlines, places, spreads, elapsed)

        # Measure each box, and again if the odometry has jumped or an id has changed hands.
        pose = robot.ego.observed(now - lag, mounting.odometry, mounting.ground.frame) @ mount
        people = table.rows[rows]
        seen = measure()
        if robot.follow(now - lag, mounting, mount.move(seen.offsets), self._settled):
            pose = robot.ego.pose @ mount
            seen = measure()
        if (switched := boxes.have_switched(seen)).any():
            self._notices[Notice.ID_SWITCH] += int(switched.sum())
            rows[switched] = table.split(rows[switched])
            people = table.rows[rows]
            seen = measure()
        if boxes.recognise(table, rows, seen, pose, camera.number):
            people = table.rows[rows]

        # Update their positions, then their bodies and the ground.
        own = table.rows["camera"] == camera.number
        has_depth, velocity = depth.has_depth(table.rows, now), robot.ego.velocity
        sound = boxes.update_by_boxes(people, seen, pose, has_depth[rows], velocity, elapsed, lag)
        people["score"], people["placed_at"] = self._learnable(found.scores, lag, sound), now
        people["farthest"] = outlines.farthest(ranger.height_known) + abs(mount.shift)
        places = pose.inverse.move(people["state"][:, :2]) / scales_of(people)[:, None]
        moved, camera.pose = camera.pose.inverse @ pose, pose
        ranger.terrain.predict(elapsed, abs(moved.shift) / NEW_GROUND_M + abs(moved.turn - 1))
        ranger.learn(people, seen, places, table.rows["slot"][own], elapsed)
        table.rows[rows] = people
        if robot.ground and robot.followed is mounting:
            robot.ground = replace(robot.ground, level=robot.ground.level - ranger.terrain.offset)

        # The others were missed, unless a depth shows them.
        own[rows] = False
        self._miss(own & ~has_depth, (outlines.view, pose), people, elapsed)
        return True

    def add_points(
        self,
        frame: Frame,
        sensor: depth.DepthSensor,
        camera: Camera | None,
        lenses: Container[str],
        lag: float,
    ) -> bool:
        """The same in 3D. `camera` tells what the sensor covers; `lenses` are optical frames."""
        table, robot, found, now = self.table, self.robot, frame.detections, self.table.clock.time
        assert found.points is not None
        usable = np.isfinite(found.points).all(axis=1)
        # yolo_msgs names the frame in each detection, so an empty message has the one before.
        sensor.frame_id = found.frame_id if usable.any() else sensor.frame_id or found.frame_id
        optical = "optical" in sensor.frame_id or sensor.frame_id in lenses
        if not (mounting := robot.mounting(sensor.frame_id, optical, found.stamp_ns, now)):
            self._notices[Notice.NOT_IN_TF] += bool(found.ids)
            return False
        table.coast()
        elapsed, sensor.time = frame.time - sensor.time, frame.time

        # Move the points to the tracking frame, and update the person whom each one shows.
        points = robot.track_points(now - lag, mounting, found.points[usable], self._settled)
        failed, found = list(compress(found.ids, ~usable)), found.select(usable)
        origin = robot.ego.pose.origin
        rows, kept = depth.whose_points(
            table, points, found.ids, sensor.number, origin, lag, self._notices
        )
        people = table.rows[rows := rows[kept]]
        depth.update_by_depth(people, points[kept], failed, now, lag)
        people["score"], people["placed_at"] = self._learnable(found.scores[kept], lag), now
        people["row"] = np.flatnonzero(kept) if found.rows is None else found.rows[kept]
        table.rows[rows] = people
        table.see(rows, lag, found.scores[kept])

        # The others were missed, unless only their depth failed, or a camera's boxes will tell.
        watching = camera is not None and now - camera.heard_at < SILENT_S
        missed = (table.rows["camera"] < 0) | (not watching) & (table.rows["depth_at"] > -np.inf)
        missed &= table.rows["depth_sensor"] == sensor.number
        missed[rows] = False
        if failed:
            self._notices[Notice.UNLOCATED] += len(failed)
            missed &= ~depth.keep_detected(
                table.rows, sensor.number, failed, self.distances(), now, elapsed
            )
        if missed.any():
            self._miss(
                missed, self._depth_view(sensor, camera, found.stamp_ns, points), people, elapsed
            )
        return True

    def distances(self) -> np.ndarray:
        """From the robot to each person in the table."""
        if not self.robot.known:
            return np.full(len(self.table.rows), UNKNOWN_DISTANCE_M)
        return norms(self.table.rows["state"][:, :2] - self.robot.ego.pose.origin)

    def _ranger(self, camera: Camera, mounting: Mounting) -> Ranger:
        """It starts over when TF begins or ceases to give the camera's height."""
        if camera.ranger is None or camera.ranger.height_known != (mounting.height is not None):
            camera.ranger = Ranger(mounting.height, self.robot.settings.person_height)
            own = self.table.rows["camera"] == camera.number
            self.table.rows["slot"][own], self.table.rows["height"][own] = -1, np.nan
        return camera.ranger

    def _settled(self) -> np.ndarray:
        """The predicted positions that are sure enough to tell a jump in the odometry."""
        rows = self.table.rows
        settled = (rows["seen_at"] - rows["born_at"] > SETTLED_S) & (rows["missed"] < SETTLED_S)
        return rows["state"][settled & self.table.located, :2]

    def _depth_view(
        self, sensor: depth.DepthSensor, camera: Camera | None, stamp_ns: int, points: np.ndarray
    ) -> tuple[View, PlanarPose] | None:
        """The camera's view and pose, if it is what the 3D detections come from."""
        if not (camera and camera.lens):
            return None
        robot, now = self.robot, self.table.clock.time
        if not (mounting := robot.mounting(camera.lens.frame, True, stamp_ns, now)):
            return None
        view, pose = camera.look(mounting, np.empty((0, 4))).view, robot.ego.pose @ mounting.below
        sensor.sees_more |= bool(view.is_far_from(pose.inverse.move(points)).any())
        return None if sensor.sees_more else (view, pose)

    def _learnable(
        self, scores: np.ndarray, lag: float, sound: np.ndarray | bool = True
    ) -> np.ndarray:
        """Without odometry, the robot's own motion would be learned as the people's."""
        trusted = self.robot.lost is None and lag <= TRUSTED_LAG_S
        return np.where(sound & trusted, scores, UNTRUSTED_SCORE)

    def _miss(
        self,
        missed: np.ndarray,
        sensor: tuple[View, PlanarPose] | None,
        found: np.ndarray,
        elapsed: float,
    ) -> None:
        """Count this message against those it `missed`, as far as it would have shown them."""
        table = self.table
        if not len(rows := (missed & table.located).nonzero()[0]):
            return
        states, distances = table.rows["state"][rows], self.distances()[rows]
        if sensor:
            view, pose = sensor
            places, others = (pose.inverse.move(each[:, :2]) for each in (states, found["state"]))
            visible = view.visibility(places, table.rows["top"][rows], others)
        else:
            visible = distances > depth.FAILING_M
        # Far away and out of view, nobody is a danger.
        table.miss(rows, np.maximum(visible, distances > KEPT_WITHIN_M), elapsed)
        # A velocity that is slower than walking is noise, and must not carry them off.
        table.rows["state"][rows[norms(states[:, 2:]) < STANDING], 2:] = 0
