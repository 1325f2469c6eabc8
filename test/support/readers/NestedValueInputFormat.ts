// Each line names the structure to return as its value. The Java class of the same name is equivalent.
import * as api from 'inputformat-preview';

class ListNode {
  next: ListNode | null = null;

  toString() {
    return 'list node';
  }
}

function createLinkedList(length: number): ListNode {
  const node = new ListNode();
  if (length > 1) node.next = createLinkedList(length - 1);
  return node;
}

function createCycle() {
  const head = createLinkedList(2);
  head.next!.next = head;
  return head;
}

const sharedNode = new ListNode();
const FACTORIES: Record<string, () => unknown> = {
  plain: () => 'text',
  deep: () => createLinkedList(40),
  'too-deep': () => createLinkedList(300),
  loop: createCycle,
  shared: () => [sharedNode, sharedNode],
  floats: () => [NaN, -Infinity, 0.1, new api.FloatWritable(0.1)],
  pairs: () => new Map([[new api.IntWritable(1), new Set([new api.BytesWritable(Uint8Array.of(0, 255))])]]),
  times: () => [new Date(1798203900250), new Date(1798203900000)],
  long: () => new Int32Array(5000),
  'too-long': () => new Int32Array(1_000_001),
};

class NestedValueReader extends api.LineRecordReader {
  override getCurrentValue() {
    return FACTORIES[super.getCurrentValue().toString()]() as api.Text;
  }
}

export default class NestedValueInputFormat extends api.TextInputFormat {
  override createRecordReader() {
    return new NestedValueReader();
  }
}
