import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Reads a mutant on real Hadoop, with a new class loader for every split. Each request line has a class name,
 * a file path and a max split size, separated by tabs. The response is the records of each split as JSON, or
 * null if the reader throws IllegalStateException.
 */
public class MutantOracle {

  static List<List<Object>> readSplit(
    URL classDirectory,
    String className,
    InputSplit split,
    TaskAttemptContext context
  ) throws Exception {
    try (URLClassLoader loader = new URLClassLoader(new URL[] { classDirectory })) {
      MutantReader reader = (
        (MutantReader.Format) loader.loadClass(className).getConstructor().newInstance()
      ).createReader();
      List<List<Object>> records = new ArrayList<>();
      reader.initialize(split, context);
      while (reader.nextKeyValue()) {
        MutantReader.MutantRecord record = reader.getCurrentValue();
        records.add(Arrays.asList(reader.getCurrentKey(), record.text, record.hidden));
      }
      return records;
    }
  }

  public static void main(String[] args) throws Exception {
    URL classDirectory = new File(args[0]).toURI().toURL();
    ObjectMapper jsonMapper = new ObjectMapper();
    Job job = Job.getInstance();
    TaskAttemptContext context = new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID());
    Map<String, List<InputSplit>> splitCache = new HashMap<>();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] requestFields = line.split("\t");
      FileInputFormat.setInputPaths(job, new Path(requestFields[1]));
      FileInputFormat.setMaxInputSplitSize(job, Long.parseLong(requestFields[2]));
      if (!splitCache.containsKey(requestFields[1] + " " + requestFields[2])) splitCache.put(
        requestFields[1] + " " + requestFields[2],
        new TextInputFormat().getSplits(job)
      );
      List<Object> recordsBySplit = new ArrayList<>();
      try {
        for (InputSplit split : splitCache.get(requestFields[1] + " " + requestFields[2]))
          recordsBySplit.add(readSplit(classDirectory, requestFields[0], split, context));
      } catch (IllegalStateException stepLimitError) {
        recordsBySplit = null;
      }
      System.out.write(jsonMapper.writeValueAsBytes(recordsBySplit));
      System.out.println();
    }
  }
}
