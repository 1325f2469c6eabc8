import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.NLineInputFormat;
import org.apache.hadoop.mapreduce.task.JobContextImpl;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Writes job XML files with Hadoop, and reports the InputFormat that Hadoop selects from such a file. */
public class JobXmlOracle {

  /**
   * `write DIRECTORY` writes the XML of jobs that read DIRECTORY/input. `pick FILE...` prints the InputFormat
   * class that a map task would use for each job XML file.
   */
  public static void main(String[] args) throws Exception {
    if (args[0].equals("write")) writeJobs(args[1]);
    else for (int i = 1; i < args.length; i++) System.out.println(resolveInputFormatName(args[i]));
  }

  private static String resolveInputFormatName(String file) {
    JobConf conf = new JobConf(new Path(file));
    try {
      if (!conf.getUseNewMapper()) return conf.getInputFormat().getClass().getName();
      return new JobContextImpl(conf, null)
        .getInputFormatClass()
        .asSubclass(org.apache.hadoop.mapreduce.InputFormat.class)
        .getName();
    } catch (ClassNotFoundException | RuntimeException error) {
      return "error";
    }
  }

  private static JobConf createJobConf(String... keysAndValues) {
    JobConf conf = new JobConf(new YarnConfiguration());
    for (int i = 0; i < keysAndValues.length; i += 2) conf.set(keysAndValues[i], keysAndValues[i + 1]);
    return conf;
  }

  private static void writeJobs(String outputDirectory) throws Exception {
    Path input = new Path(Paths.get(outputDirectory, "input").toUri());

    Job keyValueJob = Job.getInstance(
      createJobConf("mapreduce.input.keyvaluelinerecordreader.key.value.separator", ";")
    );
    keyValueJob.setInputFormatClass(KeyValueTextInputFormat.class);
    FileInputFormat.addInputPath(keyValueJob, input);
    FileInputFormat.setMaxInputSplitSize(keyValueJob, 8);
    runAndWriteJob(keyValueJob, outputDirectory, "pairs");

    Job nLineJob = Job.getInstance(createJobConf());
    nLineJob.setInputFormatClass(NLineInputFormat.class);
    NLineInputFormat.setNumLinesPerSplit(nLineJob, 2);
    FileInputFormat.addInputPath(nLineJob, input);
    runAndWriteJob(nLineJob, outputDirectory, "lines");

    // Hadoop 1 property names and defaults, plus Hadoop Streaming properties.
    JobConf streamingConf = createJobConf(
      "key.value.separator.in.input.line",
      ";",
      "mapred.map.tasks",
      "3",
      "mapred.min.split.size",
      "0",
      "dfs.block.size",
      "67108864",
      "kfs.blocksize",
      "67108864",
      "s3.blocksize",
      "67108864",
      "s3native.blocksize",
      "67108864",
      "fs.s3.block.size",
      "67108864",
      "kfs.stream-buffer-size",
      "4096",
      "mapred.max.tracker.failures",
      "4",
      "stream.map.streamprocessor",
      "cat",
      "stream.numinputspecs",
      "1"
    );
    streamingConf.setInputFormat(org.apache.hadoop.mapred.KeyValueTextInputFormat.class);
    streamingConf.setMapperClass(org.apache.hadoop.mapred.lib.IdentityMapper.class);
    org.apache.hadoop.mapred.FileInputFormat.addInputPath(streamingConf, input);
    runAndWriteJob(Job.getInstance(streamingConf), outputDirectory, "streaming");

    JobConf defaultFormatConf = createJobConf("textinputformat.record.delimiter", ";");
    defaultFormatConf.setMapperClass(org.apache.hadoop.mapred.lib.IdentityMapper.class);
    org.apache.hadoop.mapred.FileInputFormat.addInputPath(defaultFormatConf, input);
    runAndWriteJob(Job.getInstance(defaultFormatConf), outputDirectory, "plain");

    JobConf hiveConf = createJobConf(
      "mapred.input.format.class",
      "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat",
      "mapred.mapper.class",
      "org.apache.hadoop.hive.ql.exec.mr.ExecMapper",
      "mapred.mapper.new-api",
      "false",
      "hive.input.format",
      "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat",
      "mapred.max.split.size",
      "256000000",
      "mapred.min.split.size.per.node",
      "128000000",
      "mapred.min.split.size.per.rack",
      "128000000",
      "mapred.input.dir.recursive",
      "true"
    );
    writeJobVariants(hiveConf, outputDirectory, "hive");
  }

  /**
   * Runs `job` locally before writing its XML, so that its configuration has every property that submission
   * adds.
   */
  private static void runAndWriteJob(Job job, String outputDirectory, String jobName) throws Exception {
    job.getConfiguration().set("hadoop.tmp.dir", outputDirectory + "/tmp");
    job.getConfiguration().set("mapreduce.jobtracker.staging.root.dir", outputDirectory + "/staging");
    job.getConfiguration().setInt("mapreduce.client.completion.pollinterval", 20);
    job
      .getConfiguration()
      .set("mapreduce.output.fileoutputformat.outputdir", outputDirectory + "/" + jobName);
    job.setNumReduceTasks(0);
    if (!job.waitForCompletion(false)) throw new IOException(jobName + "Local job " + jobName + " failed");
    writeJobVariants((JobConf) job.getConfiguration(), outputDirectory, jobName);
  }

  /**
   * Writes `conf` twice: unchanged as `jobName`.xml, and with cluster properties as `jobName`-cluster.xml.
   */
  private static void writeJobVariants(JobConf conf, String outputDirectory, String jobName)
    throws IOException {
    writeJobXml(conf, outputDirectory, jobName + ".xml");
    conf.set("fs.defaultFS", "hdfs://namenode.invalid:8020");
    conf.set("mapreduce.framework.name", "yarn");
    conf.set("yarn.resourcemanager.hostname", "resourcemanager.invalid");
    conf.set("mapreduce.input.fileinputformat.inputdir", "hdfs://namenode.invalid:8020/data");
    conf.unset("mapreduce.job.working.dir");
    if (jobName.equals("lines")) conf.set(
      "mapreduce.job.working.dir",
      "hdfs://namenode.invalid:8020/user/someone"
    );
    if (jobName.equals("streaming")) conf.set("fs.default.name", "hdfs://namenode.invalid:8020");
    writeJobXml(conf, outputDirectory, jobName + "-cluster.xml");
  }

  private static void writeJobXml(JobConf conf, String outputDirectory, String fileName) throws IOException {
    try (OutputStream out = Files.newOutputStream(Paths.get(outputDirectory, fileName))) {
      conf.writeXml(out);
    }
  }
}
