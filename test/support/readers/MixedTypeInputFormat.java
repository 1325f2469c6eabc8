import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.*;

/** The `key` property selects the key class; values have fields of many types. Mirrors the .ts version. */
public class MixedTypeInputFormat extends ConvertingLineInputFormat {

  static class Manufacturer {

    String name = "x";
  }

  static class InventoryItem {

    long id = Long.MAX_VALUE;
    double price = 1.5;
    boolean sold = true;
    String note = null;
    byte[] raw = { 1, -1 };
    Text line;
    int[] sizes = { 1, 2 };
    Map<String, IntWritable> stock = Collections.singletonMap("a", new IntWritable(3));
    Manufacturer maker = new Manufacturer();
    List<Integer> many = Collections.nCopies(1000, 7);
  }

  static Object createKeyOfType(String keyType, boolean isFirstLine) {
    switch (keyType) {
      case "byte":
        return new ByteWritable((byte) 1);
      case "short":
        return new ShortWritable((short) 1);
      case "int":
        return new IntWritable(1);
      case "long":
        return new LongWritable(1);
      case "vint":
        return new VIntWritable(1);
      case "vlong":
        return new VLongWritable(1);
      case "primitive":
        return 1.5;
      case "double":
        return new DoubleWritable(1);
      case "text":
        return new Text("1");
      case "null":
        return NullWritable.get();
      default:
        return isFirstLine ? new IntWritable(0) : new Text("4");
    }
  }

  @Override
  Object createKey(LongWritable offset, Configuration conf) {
    return createKeyOfType(conf.get("key", "long"), offset.get() == 0);
  }

  @Override
  Object createValue(Text line) {
    InventoryItem item = new InventoryItem();
    item.line = line;
    return item;
  }
}
