"""Rigid transforms, as 4x4 matrices."""

from __future__ import annotations

import math

import cv2
import numpy as np

LEVER = 1.5  # metres: a turn's error displaces things about this far away


def rigid(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    """The transform that turns by a 3x3 matrix, and then shifts."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, translation
    return pose


def inverse(pose: np.ndarray) -> np.ndarray:
    """The transform that undoes this one."""
    return rigid(pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3])


def apply(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Transform (..., 3) points."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def angle_of(pose: np.ndarray) -> float:
    """The radians by which a transform turns."""
    return math.acos(min(max((float(np.trace(pose[:3, :3])) - 1) / 2, -1), 1))


def length_of(step: np.ndarray) -> float:
    """The metres by which a camera's step shifts and turns the things that it sees."""
    return math.hypot(*step[:3, 3].tolist()) + LEVER * angle_of(step)


def to_twist(step: np.ndarray) -> np.ndarray:
    """A small step as (6,) numbers that can be added and scaled: its turn, and its shift."""
    return np.append(cv2.Rodrigues(np.array(step[:3, :3]))[0], step[:3, 3])


def from_twist(twist: np.ndarray) -> np.ndarray:
    """The reverse of `to_twist`."""
    return rigid(cv2.Rodrigues(twist[:3])[0], twist[3:])


def yaw_of(pose: np.ndarray) -> float:
    """The radians by which a transform turns about z."""
    return math.atan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])


def level_move(yaw: float, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The transform that turns about z, and takes the point `start` to `end`."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return rigid(turn, end - turn @ start)


def levelled(pose: np.ndarray, up: np.ndarray) -> np.ndarray:
    """A camera's pose, turned on the spot as little as takes its own `up` to the z axis."""
    x, y, z = (pose[:3, :3] @ up).tolist()
    sine = math.hypot(x, y)
    axis = np.array([y, -x, 0]) / sine if sine else np.array([1.0, 0, 0])
    return rigid(cv2.Rodrigues(axis * math.atan2(sine, z))[0] @ pose[:3, :3], pose[:3, 3])


def upright(pose: np.ndarray, pivot: np.ndarray) -> np.ndarray:
    """A transform without its slight tilt: it turns only about z, and moves `pivot` as before."""
    return level_move(yaw_of(pose), pivot, apply(pose, pivot))


def quaternion_of(pose: np.ndarray) -> list[float]:
    """A transform's turn as (x, y, z, w). scipy takes ten times as long."""
    turn = cv2.Rodrigues(np.array(pose[:3, :3], float))[0].ravel()
    half = math.hypot(*turn) / 2
    return [*(turn * np.sinc(half / math.pi) / 2).tolist(), math.cos(half)]
