import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;

/** Reads lines and injects the fault that the `fault` property names. Mirrors the TypeScript version. */
public class FaultInjectingInputFormat extends FileInputFormat<Long, Object> {

  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException {
    List<InputSplit> splits = super.getSplits(job);
    FileSplit firstSplit = (FileSplit) splits.get(0);
    if (!"gap".equals(job.getConfiguration().get("fault"))) return splits;
    return Arrays.asList(
      new FileSplit(firstSplit.getPath(), 0, 2, null),
      new FileSplit(firstSplit.getPath(), 6, firstSplit.getLength() - 6, null)
    );
  }

  @Override
  public RecordReader<Long, Object> createRecordReader(InputSplit split, TaskAttemptContext context) {
    return new FaultInjectingRecordReader();
  }

  static class LineValue {

    String line;
    int length;
  }

  static class FaultInjectingRecordReader extends RecordReader<Long, Object> {

    private final LineRecordReader lineReader = new LineRecordReader();
    private final LineValue value = new LineValue();
    private String fault;

    @Override
    public void initialize(InputSplit split, TaskAttemptContext context) throws IOException {
      fault = context.getConfiguration().get("fault", "");
      context.getCounter("readers", "initialized").increment(1);
      if (fault.equals("print")) System.out.println("initializing");
      if (fault.equals("leak")) new LineRecordReader().initialize(split, context);
      lineReader.initialize(split, context);
    }

    @Override
    public boolean nextKeyValue() throws IOException {
      if (!lineReader.nextKeyValue() || fault.equals("no-records")) return false;
      String line = fault.equals("tail")
        ? new String(lineReader.getCurrentValue().getBytes(), "UTF-8")
        : lineReader.getCurrentValue().toString();
      if (fault.equals("print")) System.err.println("read " + line);
      if (line.equals("boom")) {
        if (fault.equals("throw")) throw new IllegalStateException("injected fault");
        if (fault.equals("exit")) System.exit(3);
        if (fault.equals("kill")) Runtime.getRuntime().halt(9);
        if (fault.equals("stale")) return true;
        while (fault.equals("hang")) Thread.yield();
        while (fault.equals("flood")) System.out.println(new char[6000]);
        for (List<long[]> retainedArrays = new ArrayList<>(); fault.equals("oom"); ) retainedArrays.add(
          new long[1_000_000]
        );
      }
      value.line = line;
      value.length = line.length();
      return true;
    }

    @Override
    public Long getCurrentKey() {
      return fault.equals("stale") ? 0 : lineReader.getCurrentKey().get();
    }

    @Override
    public Object getCurrentValue() {
      return value;
    }

    @Override
    public float getProgress() throws IOException {
      return fault.equals("progress") ? Float.NaN : lineReader.getProgress();
    }

    @Override
    public void close() throws IOException {
      lineReader.close();
    }
  }
}
