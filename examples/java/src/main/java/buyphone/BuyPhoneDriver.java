package buyphone;

import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Writes each customer's purchases to a SequenceFile. */
public class BuyPhoneDriver extends Configured implements Tool {

  @Override
  public int run(String[] args) throws Exception {
    if (args.length != 2) {
      System.err.println("Usage: BuyPhoneDriver [-D key=value] INPUT OUTPUT");
      return 2;
    }
    Path output = new Path(args[1]);
    output.getFileSystem(getConf()).delete(output, true);

    Job job = Job.getInstance(getConf(), "Purchases by customer");
    job.setJarByClass(BuyPhoneDriver.class);
    job.setInputFormatClass(BuyPhoneInputFormat.class);
    job.setMapperClass(BuyPhoneMapper.class);
    job.setNumReduceTasks(0);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    job.setOutputFormatClass(SequenceFileOutputFormat.class);
    FileInputFormat.addInputPaths(job, args[0]);
    FileOutputFormat.setOutputPath(job, output);
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new BuyPhoneDriver(), args));
  }
}
