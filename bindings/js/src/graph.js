import { KilnError } from "./errors.js";
import { borrow, Handle, withHandle } from "./handle.js";
import { bytesOf, integer } from "./scope.js";
import { Tensor } from "./tensor.js";
import { DataType } from "./types.js";
import { writeValue } from "./values.js";

/** @import { Scope } from "./scope.js" */

/** @typedef {string | number} PortKey A name or a position. */

/** The offsets in a KilnGraphPort. */
const PORT = { dtype: 4, rank: 36, shape: 40, size: 104 };

/**
 * @param {Scope} scope
 * @param {PortKey} port
 */
const writeKey = (scope, port) => writeValue(scope, typeof port === "string" ? port : integer(port));

/** @param {string} text */
function fromBase64(text) {
  try {
    const binary = atob(text);
    return new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  } catch (cause) {
    throw new KilnError("invalid_file", "the parameters are a string, but not base64", { cause });
  }
}

/** A graph in TVM's JSON, whose operators are kernels or any other functions. */
export class Graph extends Handle {
  /** Weights are inputs too. */
  get inputs() {
    return this.#ports(0, "kiln_graph_input_info");
  }

  get outputs() {
    return this.#ports(1, "kiln_graph_output_info");
  }

  /**
   * Copies the tensor.
   * @param {PortKey} port
   * @param {Tensor} tensor
   */
  setInput(port, tensor) {
    this.#give("kiln_graph_set_input", port, tensor);
  }

  /**
   * Has the graph use the tensor in place. Null ends that.
   * @param {PortKey} port
   * @param {Tensor | null} tensor
   */
  bindInput(port, tensor) {
    this.#give("kiln_graph_bind_input", port, tensor);
  }

  /**
   * @param {PortKey} port
   * @param {Tensor | null} tensor
   */
  bindOutput(port, tensor) {
    this.#give("kiln_graph_bind_output", port, tensor);
  }

  /**
   * The memory that the graph uses, not a copy.
   * @param {PortKey} port
   */
  getInput(port) {
    return this.#take("kiln_graph_get_input", port);
  }

  /** @param {PortKey} port */
  getOutput(port) {
    return this.#take("kiln_graph_get_output", port);
  }

  /** @param {ArrayBuffer | ArrayBufferView | string} blob TVM's, as bytes or in base64. */
  loadParams(blob) {
    const bytes = typeof blob === "string" ? fromBase64(blob) : bytesOf(blob);
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_graph_load_params", handle, scope.copy(bytes), bytes.length);
    });
  }

  run() {
    withHandle(this, (core, handle) => core.check("kiln_graph_run", handle));
  }

  /**
   * @param {number} side 0 for inputs, and 1 for outputs.
   * @param {string} describe
   */
  #ports(side, describe) {
    return withHandle(this, (core, handle, scope) => {
      const counts = scope.zeros(8);
      const port = scope.zeros(PORT.size);
      core.check("kiln_graph_counts", handle, counts, counts + 4);
      return Array.from({ length: core.pointerAt(counts + 4 * side) }, (_, position) => {
        core.check(describe, handle, position, port);
        return {
          name: core.text(core.pointerAt(port)),
          dtype: new DataType(core.text(port + PORT.dtype)),
          shape: core.integers(port + PORT.shape, core.view.getInt32(port + PORT.rank, true)),
        };
      });
    });
  }

  /**
   * @param {string} name
   * @param {PortKey} port
   * @param {Tensor | null} tensor
   */
  #give(name, port, tensor) {
    withHandle(this, (core, handle, scope) => {
      core.check(name, handle, writeKey(scope, port), tensor === null ? 0 : borrow(scope, tensor));
    });
  }

  /**
   * @param {string} name
   * @param {PortKey} port
   */
  #take(name, port) {
    return withHandle(
      this,
      (core, handle, scope) => new Tensor(core, core.create(name, handle, writeKey(scope, port))),
    );
  }
}
