/**
 * The source of a Mapper that emits each word. It throws on a line that starts with `!`, or with `#` not
 * followed by an integer.
 */
export const FAILING_MAPPER_SOURCE = `import java.io.IOException;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.Mapper;

public class FailingMapper extends Mapper<LongWritable, Text, Text, IntWritable> {
  private int recordCount;

  @Override protected void setup(Context context) throws IOException, InterruptedException {
    if (context.getConfiguration().get("mapper.setup.throws") != null) throw new IOException("setup failed");
    context.write(new Text("begin"), new IntWritable(0));
  }

  @Override protected void map(LongWritable key, Text value, Context context) throws IOException, InterruptedException {
    String line = value.toString();
    recordCount++;
    if (line.startsWith("#")) Integer.parseInt(line.substring(1));
    if (line.startsWith("!")) throw new IllegalStateException(line);
    if (line.isEmpty()) System.out.println("blank");
    for (String word : line.split(" ")) {
      if (word.isEmpty()) continue;
      context.getCounter("mapper", "words").increment(1);
      context.write(new Text(word), new IntWritable(recordCount));
    }
  }

  @Override protected void cleanup(Context context) throws IOException, InterruptedException {
    for (int remaining = context.getConfiguration().getInt("mapper.cleanup.pairs", 1); remaining > 0; remaining--)
      context.write(new Text("end"), new IntWritable(recordCount));
  }
}
`;

export const findLineNumber = (text: string) =>
  FAILING_MAPPER_SOURCE.split('\n').findIndex((line) => line.includes(text)) + 1;
