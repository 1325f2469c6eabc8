import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;

/**
 * Each input file's name is a random seed. The reader applies random file operations under
 * `test.root`/SEED/root, and returns one record per operation: the key is the call, and the value is its
 * result or exception class.
 */
public class RandomOperationsFormat extends FileInputFormat<Text, Text> {

  @Override
  public RecordReader<Text, Text> createRecordReader(InputSplit split, TaskAttemptContext context)
    throws IOException {
    Configuration conf = context.getConfiguration();
    String seed = ((FileSplit) split).getPath().getName();
    String root = conf.get("test.root") + "/" + seed + "/root";
    Random random = new Random(Long.parseLong(seed) * 0x9e3779b97f4a7c15L);
    RandomOperations operations = root.contains("://")
      ? new HadoopOperations(random, new Path(root))
      : new LocalOperations(random, root);
    List<String[]> results = new ArrayList<>();
    for (int step = 0; step < conf.getInt("test.stepCount", 0); step++) {
      results.add(operations.runRandomOperation());
      context.progress();
    }
    results.add(new String[] { "final tree", operations.describeTree() });
    Iterator<String[]> iterator = results.iterator();
    return new RecordReader<Text, Text>() {
      private String[] currentResult;

      @Override
      public void initialize(InputSplit split, TaskAttemptContext context) {}

      @Override
      public boolean nextKeyValue() {
        currentResult = iterator.hasNext() ? iterator.next() : null;
        return currentResult != null;
      }

      @Override
      public Text getCurrentKey() {
        return new Text(currentResult[0]);
      }

      @Override
      public Text getCurrentValue() {
        return new Text(currentResult[1]);
      }

      @Override
      public float getProgress() {
        return 0;
      }

      @Override
      public void close() {}
    };
  }
}
