"""The operators of examples/torch, whose build folder must be on PYTHONPATH.

`WithNumPy` needs only NumPy. The other classes need a GPU, PyTorch and CuPy.
"""

import gc
import importlib
import sys
import unittest

import fused_ops
import numpy as np


def changes_of(size, seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(seed).integers(-5, 6, size).astype(np.float32)


def drawdown_of(changes, scale=1):
    total = np.cumsum(changes.ravel() * scale)
    return np.maximum.accumulate(total) - total


class WithNumPy(unittest.TestCase):
    def test_any_shape_and_in_place(self):
        for shape in [0, 1, 100_003, (7, 1, 5)]:
            changes = changes_of(shape)
            expected = drawdown_of(changes, 2)
            self.assertIs(fused_ops.drawdown(changes, out=changes, scale=2), changes)
            np.testing.assert_array_equal(changes.ravel(), expected)

    def test_a_read_only_array_is_read_and_never_written(self):
        changes = changes_of(100)
        changes.flags.writeable = False
        np.testing.assert_array_equal(fused_ops.drawdown(changes, out=np.empty_like(changes)), drawdown_of(changes))
        with self.assertRaisesRegex(fused_ops.FuselageError, "read-only"):
            fused_ops.drawdown(changes, out=changes)
        np.testing.assert_array_equal(changes, changes_of(100))

    def test_a_result_is_writable_unless_it_is_marked(self):
        items = changes_of(1000)
        for read_only in [False, True]:
            kept = np.from_dlpack(fused_ops.above(items, 2, read_only=read_only))
            gc.collect()
            np.testing.assert_array_equal(kept, items[items > 2])
            self.assertEqual((kept.flags.writeable, kept.strides), (not read_only, (4,)))
        self.assertEqual(np.from_dlpack(fused_ops.above(items, 9)).shape, (0,))

    def test_a_result_is_taken_once_and_may_be_an_input(self):
        result = fused_ops.above(np.float32([1, -3, 2, -9, 4]), -5)
        self.assertEqual(fused_ops.drawdown(result, out=np.empty(4, np.float32)).tolist(), [0, 3, 1, 0])
        self.assertEqual(np.from_dlpack(result).tolist(), [1, -3, 2, 4])
        with self.assertRaisesRegex(BufferError, "taken already"):
            np.from_dlpack(result)

    def test_bad_input_is_named_and_nothing_is_kept(self):
        changes = changes_of(8)
        references = sys.getrefcount(changes)
        for out, message in [
            (np.empty(8), "holds float64"),
            (np.empty(16, np.float32)[::2], "contiguous"),
            (np.empty(7, np.float32), "8.*7|7.*8"),
        ]:
            with self.assertRaisesRegex(fused_ops.FuselageError, message):
                fused_ops.drawdown(changes, out=out)
        fused_ops.above(changes, 0)
        gc.collect()
        self.assertEqual(sys.getrefcount(changes), references)


class WithTorch(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.torch = importlib.import_module("torch")

    def on_gpu(self, items):
        return self.torch.from_numpy(items).cuda()

    def test_a_graph_replays_it_between_other_operators(self):
        torch = self.torch
        static = self.on_gpu(changes_of(1 << 20))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):  # There is no run before it, so the kernel is built and loaded in here.
            falls = fused_ops.drawdown(static + 1 - 1, out=torch.empty_like(static), scale=2)
            with self.assertRaisesRegex(fused_ops.FuselageError, "captured"):
                fused_ops.above(falls, 0)
            result = fused_ops.drawdown(falls.sign() * static, out=falls) + 1
        for seed in range(1, 6):
            changes = changes_of(1 << 20, seed)
            static.copy_(self.on_gpu(changes))
            graph.replay()
            expected = drawdown_of(np.sign(drawdown_of(changes, 2)) * changes) + 1
            np.testing.assert_array_equal(result.cpu().numpy(), expected)

    def test_a_result_may_be_freed_during_a_capture(self):
        torch = self.torch
        static = self.on_gpu(changes_of(1000))
        results = [torch.from_dlpack(fused_ops.above(static, -9)) for _ in range(2)]
        out = torch.empty_like(static)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            fused_ops.drawdown(results[0], out=out)
            results.clear()
        results = [torch.from_dlpack(fused_ops.above(-static, -9)) for _ in range(4)]
        graph.replay()
        np.testing.assert_array_equal(out.cpu().numpy(), drawdown_of(changes_of(1000)))

    def test_it_runs_on_the_current_stream_and_does_not_wait(self):
        torch = self.torch
        changes = changes_of(1 << 20)
        given = self.on_gpu(changes)
        for stream in [torch.cuda.default_stream(), torch.cuda.Stream()]:
            with torch.cuda.stream(stream):
                late, out = torch.zeros_like(given), torch.zeros_like(given)
                fused_ops.drawdown(late, out=out)
                torch.cuda._sleep(1_000_000_000)
                fused_ops.drawdown(late.copy_(given), out=out)
                self.assertFalse(stream.query())
                np.testing.assert_array_equal(out.cpu().numpy(), drawdown_of(changes))

    def test_results_come_back_on_the_same_device(self):
        items = changes_of(1000)
        for given in [self.torch.from_numpy(items), self.torch.from_numpy(items).pin_memory(), self.on_gpu(items)]:
            for limit in [2, 9]:
                kept = self.torch.from_dlpack(fused_ops.above(given, limit))
                self.assertEqual(kept.device, given.device)
                np.testing.assert_array_equal(kept.add_(1).cpu().numpy(), items[items > limit] + 1)

    def test_two_devices_are_refused(self):
        with self.assertRaisesRegex(fused_ops.FuselageError, "was given data on cpu"):
            fused_ops.drawdown(self.on_gpu(changes_of(4)), out=changes_of(4))


class WithCuPy(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cupy = importlib.import_module("cupy")

    def test_both_directions_on_any_stream(self):
        cupy = self.cupy
        changes = changes_of(1 << 20)
        for stream in [cupy.cuda.Stream.null, cupy.cuda.Stream.ptds, cupy.cuda.Stream(non_blocking=True)]:
            with stream:
                given = cupy.asarray(changes)
                falls = fused_ops.drawdown(given, out=cupy.empty_like(given))
                np.testing.assert_array_equal(falls.get(), drawdown_of(changes))
                np.testing.assert_array_equal(cupy.from_dlpack(fused_ops.above(given, 2)).get(), changes[changes > 2])

    def test_a_blocking_stream_can_be_captured(self):
        cupy = self.cupy
        with cupy.cuda.Stream() as stream:
            given, out = cupy.asarray(changes_of(1000)), cupy.zeros(1000, cupy.float32)
            stream.begin_capture()
            fused_ops.drawdown(given, out=out)
            graph = stream.end_capture()
            self.assertFalse(out.any())
            graph.launch()
            np.testing.assert_array_equal(out.get(), drawdown_of(changes_of(1000)))

    def test_torch_gives_and_cupy_takes(self):
        given = importlib.import_module("torch").from_numpy(changes_of(1000)).cuda()
        out = fused_ops.drawdown(given, out=self.cupy.empty(1000, self.cupy.float32))
        np.testing.assert_array_equal(out.get(), drawdown_of(changes_of(1000)))


if __name__ == "__main__":
    unittest.main()
