"""PyTorch's tensors on the CPU. ci/checks/python installs it."""

import torch
from support import Case


class PyTorch(Case):
    def test_a_kernel_writes_a_strided_tensor_in_place(self):
        matrix = torch.zeros(3, 2)
        column, x = map(self.executor.from_dlpack, (matrix[:, 1], torch.arange(3.0)))
        self.axpy.launch(3, column, x, 2)
        self.assertEqual(torch.from_dlpack(column).data_ptr(), matrix[:, 1].data_ptr())
        self.assertEqual(matrix.tolist(), [[0, 0], [0, 2], [0, 4]])

    def test_its_types_and_values(self):
        tensor = self.executor.zeros((2, 2), torch.int16)
        torch.from_dlpack(tensor.transpose())[0, 1] = 7
        self.check(tensor, [[0, 0], [7, 0]])
        self.check(self.executor.upload(torch.tensor([True, False])), [True, False])
