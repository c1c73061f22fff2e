"""Tensors, and NumPy's arrays in and out."""

import gc
import os
import unittest
import weakref

import kiln
import numpy as np
from support import KERNELS, PARTICLE, Case

TYPES = ["bool", "int8", "uint16", "int32", "uint64", "float16", "float32", "float64"]


class Sharing(Case):
    def test_every_type_and_layout_passes_both_ways_with_no_copy(self):
        for dtype in TYPES:
            base = np.arange(24).reshape(2, 3, 4).astype(dtype)
            for array in (base, base.T, base[::-1, 1:, ::2], base[1, 2, 3, ...], base[:, :0]):
                tensor = self.executor.from_dlpack(array)
                back = np.from_dlpack(tensor)
                self.assertEqual((tensor.dtype, tensor.shape), (dtype, array.shape))
                np.testing.assert_array_equal(back, array, strict=True)
                np.testing.assert_array_equal(tensor.to_numpy(), array, strict=True)
                if array.size:
                    self.assertEqual(back.ctypes.data, array.ctypes.data)
                    self.assertEqual(back.strides, array.strides)

    def test_a_kernel_writes_through_strides_and_reads_what_is_read_only(self):
        array = np.zeros(6, "float32")
        x = self.executor.from_dlpack(np.broadcast_to(np.float32(2), 3))
        self.assertEqual((x.is_read_only, x.strides), (True, (0,)))
        self.axpy.launch(3, self.executor.from_dlpack(array[::-2]), x, 4)
        self.executor.wait()
        self.assertEqual(array.tolist(), [0, 8, 0, 8, 0, 8])

    def test_read_only_stays_so(self):
        array = np.ones(3, "float32")
        array.flags.writeable = False
        tensor = self.executor.from_dlpack(array)
        with self.refused("parameter 'y'.*read-only"):
            self.axpy.launch(3, tensor, tensor, 1)
        self.assertFalse(np.from_dlpack(tensor).flags.writeable)
        self.assertTrue(np.from_dlpack(self.floats(1)).flags.writeable)
        with self.assertRaises(BufferError):
            tensor.__dlpack__()

    def test_each_side_keeps_the_memory_and_then_lets_it_go(self):
        array = np.ones(1000, "float32")
        alive = weakref.ref(array)
        tensor = self.executor.from_dlpack(array)
        del array
        self.assertIsNotNone(alive())
        del tensor
        self.executor.wait()
        self.assertIsNone(alive())

        before = self.executor.memory_stats().used_bytes
        exported = np.from_dlpack(self.floats(1, 2))
        unused = self.floats(3).__dlpack__(max_version=(1, 0))
        self.assertEqual(self.executor.memory_stats().allocations, 2)
        self.assertEqual(exported.tolist(), [1, 2])
        del exported, unused
        self.assertEqual(self.executor.memory_stats().used_bytes, before)

    def test_an_export_outlives_its_executor(self):
        exported = np.from_dlpack(kiln.Executor("cpu").upload([1, 2]))
        gc.collect()
        self.assertEqual(exported.tolist(), [1, 2])

    def test_a_producer_from_before_dlpack_1(self):
        array = np.arange(3)

        class Old:
            __dlpack_device__ = array.__dlpack_device__

            def __dlpack__(self, stream=None):
                return array.__dlpack__()

        self.assertEqual(self.executor.from_dlpack(Old()).address, array.ctypes.data)

    def test_a_copy_is_made_only_when_it_is_asked_for(self):
        tensor = self.floats(1, 2)
        np.from_dlpack(tensor, copy=True)[0] = 5
        np.asarray(tensor)[0] = 5
        self.check(tensor, [1, 2])

    def test_what_cannot_be_shared_is_refused_and_not_held(self):
        with self.refused("needs an array with __dlpack__.*list"):
            self.executor.from_dlpack([1])
        array = np.ones(2, "complex64")
        alive = weakref.ref(array)
        with self.refused("type code 5", "unsupported"):
            self.executor.from_dlpack(array)
        del array
        self.assertIsNone(alive())
        with self.assertRaisesRegex(BufferError, "no type for"):
            np.from_dlpack(self.executor.zeros(2, PARTICLE))

    @unittest.skipUnless("KILN_HAS_CUDA_STANDIN" in os.environ, "there is no CUDA stand-in")
    def test_a_gpus_memory_passes_between_streams(self):
        first, second = kiln.Executor("cuda"), kiln.Executor("cuda")
        y = first.upload([1, 2], "float32")
        first.compile_file(KERNELS).kernel("axpy<float>").launch(2, y, first.upload(y), 3)
        shared = second.from_dlpack(y)
        self.assertEqual(shared.address, y.address)
        self.check(shared, [4, 8])
        self.assertEqual(np.from_dlpack(y, device="cpu").tolist(), [4, 8])
        with self.refused("not in the memory of device 'cuda:0'"):
            first.from_dlpack(np.ones(2))


class Tensors(Case):
    def test_subscripts_follow_numpy(self):
        array = np.arange(60).reshape(3, 4, 5)
        tensor = self.executor.upload(array)
        parts = [0, -1, np.int64(2), slice(None), slice(1, 99), slice(None, None, -2), slice(2, 1)]
        keys = [(a, b) for a in parts for b in parts] + [(..., 1), (0, ..., slice(2)), ..., (), 2]
        for key in keys:
            np.testing.assert_array_equal(tensor[key].to_numpy(), array[key], strict=True)
        for key in (3, -4, (0, 0, 0, 0), None, 1.0, [0], True):
            with self.assertRaises(IndexError):
                tensor[key]

    def test_types_have_many_spellings(self):
        for dtype in (
            np.float64,
            float,
            np.dtype(">f8"),
            "float64",
            "f8",
            kiln.DataType("float64"),
        ):
            self.assertEqual(self.executor.zeros(1, dtype).dtype, "float64")
        self.assertEqual(self.executor.empty((2,), "int8x3").shape, (2, 3))
        with self.refused("flot"):
            self.executor.zeros(1, "flot")
        with self.refused("complex128", "unsupported"):
            self.executor.upload([1j])

    def test_host_values_convert_only_where_they_fit(self):
        tensor = self.executor.zeros((2, 2), "uint8")
        tensor.copy_from(np.array([[1, 2], [3, 255]], ">i4").T)
        self.check(tensor, [[1, 3], [2, 255]])
        for values, pattern in (
            ([[1, 2], [3, -1]], "-1 does not fit uint8"),
            ([[1, 2], [3, 4.0]], "cannot convert float64 to uint8"),
            ([1, 2, 3, 4], r"shape \[4\]"),
            ([[1, 2], [3]], "no array"),
        ):
            with self.refused(pattern):
                tensor.copy_from(values)
        with self.refused("does not fit float32"):
            self.floats(1e300)
        tensor.fill([7, 8])
        tensor[0].fill(np.int64(9))
        self.check(tensor.transpose(), [[9, 7], [9, 8]])

    def test_structs(self):
        tensor = self.executor.upload(np.array([(1.5, 1), (2.5, 2)], PARTICLE)[::-1])
        self.sim.kernel("grow").launch(2, tensor)
        self.assertEqual(tensor.to_numpy().view(PARTICLE).tolist(), [(5, 2), (3, 1)])
        tensor.fill(np.array((4, 4), PARTICLE))
        self.assertEqual(tensor.to_numpy().view(PARTICLE).tolist(), [(4, 4), (4, 4)])

    def test_structs_from_tuples_and_in_either_byte_order(self):
        for values in ([(1.5, 2)], np.array([(1.5, 2)], PARTICLE.newbyteorder(">"))):
            tensor = self.executor.upload(values, PARTICLE)
            self.assertEqual(tensor.to_numpy().view(PARTICLE).tolist(), [(1.5, 2)])

    def test_uploads_keep_every_bit_and_check_their_lanes(self):
        self.check(self.executor.upload([2**63 + 1, 1], "uint64"), [2**63 + 1, 1])
        self.assertEqual(self.executor.upload(np.ones((2, 3)), "float32x3").shape, (2, 3))
        for values in (np.ones((2, 3)), 1):
            with self.refused("lanes of float32x2"):
                self.executor.upload(values, "float32x2")

    def test_it_is_a_number_or_a_sequence_only_by_its_values(self):
        tensor = self.executor.zeros(np.array([2]))
        tensor[1].fill(np.array(2.5))
        self.assertEqual([(bool(x), int(x), float(x)) for x in tensor], [(0, 0, 0), (1, 2, 2.5)])
        self.assertEqual((len(tensor), {tensor: 1}[tensor]), (2, 1))
        for mistake in (lambda: tensor[0] == 0, lambda: 0 in tensor, lambda: sum(tensor[0])):
            self.assertRaises(TypeError, mistake)
        with self.refused("one element"):
            bool(tensor)

    def test_a_queued_read(self):
        array = np.zeros((2, 1), "float32")
        self.floats([1, 2]).swapaxes(0, 1).copy_to_async(array).wait()
        self.assertEqual(array.tolist(), [[1], [2]])
        with self.refused("array of float32"):
            self.floats([1], [2]).copy_to_async(array.view("int32"))

    def test_algorithms(self):
        keys, values = self.executor.upload([3, 1, 2]), self.floats(30, 10, 20)
        kiln.sort(keys, values)
        self.check(values, [10, 20, 30])
        kiln.inclusive_scan(keys, keys)
        kiln.exclusive_scan(out=keys, values=keys)
        self.check(keys, [0, 1, 4])
        out, count = self.floats(0, 0, 0), self.executor.zeros((), "uint32")
        kiln.compact(out, count, values, keys)
        self.axpy.launch(kiln.CountedRange(count), out, values, 1)
        self.check(out, [30, 50, 0])
