import java.time.Instant;
import java.util.*;
import org.apache.hadoop.io.*;

/** Each input line names the data structure to return as its value. Mirrors the TypeScript version. */
public class NestedValueInputFormat extends ConvertingLineInputFormat {

  static class ListNode {

    ListNode next;

    @Override
    public String toString() {
      return "list node";
    }
  }

  static ListNode createLinkedList(int length) {
    ListNode node = new ListNode();
    if (length > 1) node.next = createLinkedList(length - 1);
    return node;
  }

  static Object createStructure(String name) {
    ListNode head = createLinkedList(2);
    switch (name) {
      case "deep":
        return createLinkedList(40);
      case "too-deep":
        return createLinkedList(300);
      case "loop":
        head.next.next = head;
        return head;
      case "shared":
        return Arrays.asList(head.next, head.next);
      case "floats":
        return new Object[] { Double.NaN, Float.NEGATIVE_INFINITY, 0.1, new FloatWritable(0.1f) };
      case "pairs":
        MapWritable map = new MapWritable();
        Writable[] elements = { new BytesWritable(new byte[] { 0, -1 }) };
        map.put(new IntWritable(1), new ArrayWritable(BytesWritable.class, elements));
        return map;
      case "times":
        return Arrays.asList(Instant.ofEpochMilli(1798203900250L), new Date(1798203900000L));
      case "long":
        return new int[5000];
      case "too-long":
        return new int[1_000_001];
      default:
        return "text";
    }
  }

  @Override
  Object createValue(Text line) {
    return createStructure(line.toString());
  }
}
