import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from accelgen import AccelgenError
from accelgen.driver.tiling import Tiling

SIDES = st.integers(1, 50)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(SIDES, SIDES, st.integers(0, 7), st.booleans(), st.integers(1, 3))
def test_every_pixel_returns_to_its_place(rows, cols, overlap, last, zoom):
    picture, frame, axes = np.arange(3 * rows * cols).reshape(3, rows, cols), (3, 8, 12), (-2, -1)
    if last:
        picture, frame, axes = picture.transpose(1, 2, 0), (8, 12, 3), (-3, -2)

    def enlarged(x):
        return x.repeat(zoom, axes[0]).repeat(zoom, axes[1])

    tiling = Tiling(picture.shape, frame, overlap)
    frames = tiling.cut(picture)
    assert frames.shape[1:] == frame
    np.testing.assert_array_equal(tiling.stitch(enlarged(frames)), enlarged(picture))


@pytest.mark.parametrize(("overlap", "seamless"), [(4, True), (2, False)])
def test_an_overlap_of_twice_a_filter_s_reach_leaves_no_seam(overlap, seamless):
    def blurred(x):
        return ndimage.uniform_filter(x, 5, mode="constant", axes=(-2, -1))

    picture = np.random.default_rng(0).random((2, 45, 37))
    tiling = Tiling(picture.shape, (2, 16, 16), overlap)
    assert np.allclose(tiling.stitch(blurred(tiling.cut(picture))), blurred(picture)) == seamless


def test_what_cannot_be_tiled_is_refused():
    with pytest.raises(AccelgenError, match="in its layout"):
        Tiling((40, 40, 3), (3, 8, 8))
    with pytest.raises(AccelgenError, match="less than a tile"):
        Tiling((3, 40, 40), (3, 8, 8), 8)
    with pytest.raises(AccelgenError, match="cannot be stitched"):
        Tiling((3, 8, 8), (3, 8, 8)).stitch(np.zeros((1, 10)))
