package inputformat.bridge.mapper;

import inputformat.bridge.job.TaskEnvironment;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.FailureException;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;

/**
 * The state that the map tasks of one plan share, and the properties that the framework sets for each task.
 */
public final class MapperJob {

  /** This key is set if the job's configuration specifies a Mapper class or a Mapper API. */
  static final String MAPPER_DECLARED_KEY = "inputformat.mapper.declared";
  private static final String MAPREDUCE_MAPPER_KEY = "mapreduce.job.map.class";
  private static final String MAPRED_MAPPER_KEY = "mapred.mapper.class";
  private static final String OUTPUT_DIRECTORY_KEY = "mapreduce.output.fileoutputformat.outputdir";

  private final boolean isMapredApi;
  private final CacheFileLocalizer cacheFileLocalizer;
  private int[] taskIndexBySplit;

  /**
   * Sets the Mapper class in `conf` before the job is planned, because MultipleInputs tags its splits with
   * that class.
   */
  public MapperJob(
    JobConf conf,
    Class<?> mapperClass,
    boolean isMapredApi,
    BridgeRequest.TaskDirectories directories
  ) throws FailureException {
    JobXmlValidator.validateProperties(conf);
    this.isMapredApi = isMapredApi;
    cacheFileLocalizer = new CacheFileLocalizer(directories);
    if (
      conf.getRaw(MAPREDUCE_MAPPER_KEY) != null ||
      conf.getRaw(MAPRED_MAPPER_KEY) != null ||
      conf.getRaw("mapred.mapper.new-api") != null
    ) conf.setBoolean(MAPPER_DECLARED_KEY, true);
    conf.set(isMapredApi ? MAPRED_MAPPER_KEY : MAPREDUCE_MAPPER_KEY, mapperClass.getName());
  }

  /**
   * Returns the task index of each split. Submission sorts the splits by descending length, and numbers the
   * tasks in that order.
   */
  private static int[] computeTaskIndexes(List<?> splits) throws IOException, InterruptedException {
    long[] lengths = new long[splits.size()];
    Integer[] sortedSplitIndexes = new Integer[lengths.length];
    for (int index = 0; index < sortedSplitIndexes.length; index++) {
      Object split = splits.get(index);
      sortedSplitIndexes[index] = index;
      lengths[index] =
        split instanceof InputSplit
          ? ((InputSplit) split).getLength()
          : ((org.apache.hadoop.mapred.InputSplit) split).getLength();
    }
    Arrays.sort(sortedSplitIndexes, (a, b) -> Long.compare(lengths[b], lengths[a]));
    int[] taskIndexes = new int[sortedSplitIndexes.length];
    for (int taskIndex = 0; taskIndex < sortedSplitIndexes.length; taskIndex++) taskIndexes[
      sortedSplitIndexes[taskIndex]
    ] = taskIndex;
    return taskIndexes;
  }

  TaskAttemptID localizeTask(TaskEnvironment environment, List<?> splits, int splitIndex)
    throws IOException, InterruptedException, FailureException {
    if (taskIndexBySplit == null) taskIndexBySplit = computeTaskIndexes(splits);
    int taskIndex = taskIndexBySplit[splitIndex];
    JobConf conf = environment.conf;
    conf.setNumMapTasks(splits.size());
    TaskAttemptID attemptId = new TaskAttemptID("local0", 1, TaskType.MAP, taskIndex, 0);
    conf.set("mapreduce.job.id", attemptId.getJobID().toString());
    conf.set("mapreduce.task.id", attemptId.getTaskID().toString());
    conf.set("mapreduce.task.attempt.id", attemptId.toString());
    conf.setBoolean("mapreduce.task.ismap", true);
    conf.setInt("mapreduce.task.partition", taskIndex);
    // Side files, such as those of MultipleOutputs, need an output directory.
    if (conf.getRaw(OUTPUT_DIRECTORY_KEY) == null) conf.set(
      OUTPUT_DIRECTORY_KEY,
      new File("output").toURI().toString()
    );
    conf.set(
      "mapreduce.task.output.dir",
      new Path(FileOutputFormat.getOutputPath(conf), "_temporary/0/_temporary/" + attemptId).toString()
    );
    // Hadoop sets these properties only for old API (mapred) tasks.
    if (isMapredApi && environment.split instanceof FileSplit) {
      FileSplit split = (FileSplit) environment.split;
      conf.set("mapreduce.map.input.file", split.getPath().toString());
      conf.setLong("mapreduce.map.input.start", split.getStart());
      conf.setLong("mapreduce.map.input.length", split.getLength());
    }
    cacheFileLocalizer.localizeFiles(conf);
    return attemptId;
  }
}
