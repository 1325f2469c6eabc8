package inputformat.bridge.spark;

import inputformat.bridge.protocol.AgentSettings;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.writes.SandboxSetup;
import inputformat.sandbox.Sandbox;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkFiles;

/**
 * Installs the write sandbox in Spark's JVMs. The agent is attached at run time, since a -javaagent option
 * would replace the cluster's configured Java options, and an executor has no copy of the jar when it starts.
 */
final class SparkSandbox {

  /** Completes with a failure when an executor's sandbox exceeds its limit. */
  static final CompletableFuture<Failure> LIMIT_FAILURE = new CompletableFuture<>();

  private static final String AGENT_JAR_NAME = "inputformat-agent.jar";
  private static boolean isInstalled;

  private SparkSandbox() {}

  /**
   * Must run before any class of the agent jar is used, so that the bootstrap class loader defines all of
   * those classes.
   */
  private static void attachAgent(String directory) throws Exception {
    String agentJar = new File(directory, AGENT_JAR_NAME).getPath();
    try (InputStream stream = SparkSandbox.class.getResourceAsStream("/" + AGENT_JAR_NAME)) {
      Files.copy(stream, Paths.get(agentJar));
    }
    String javaHome = System.getProperty("java.home");
    String java8Tools = Paths.get(javaHome, "..", "lib", "tools.jar").toString();
    String processId = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
    Process attacher = new ProcessBuilder(
      Paths.get(javaHome, "bin", "java").toString(),
      "-cp",
      agentJar + File.pathSeparator + java8Tools,
      "inputformat.instrument.AgentAttacher",
      processId,
      agentJar
    )
      .redirectErrorStream(true)
      .start();
    String output = IOUtils.toString(attacher.getInputStream(), "UTF-8");
    if (attacher.waitFor() != 0) throw new IOException(
      "The write sandbox cannot be installed in Spark's JVM, which needs a JDK that allows attaching an agent. " +
        "Use --allow-writes to run without the sandbox. " +
        output.split("\\R")[0]
    );
    Sandbox.exemptHostPackage("org.apache.spark.");
  }

  /** Attaches the agent to the Spark driver's JVM. `Bridge.serveRequests` installs the hooks later. */
  static synchronized void prepareDriver(AgentSettings settings) throws Exception {
    if (!settings.allowWrites) attachAgent(settings.directory);
    isInstalled = true;
  }

  /** Does nothing under a local master, where the executor is the driver's JVM. */
  static synchronized void installInExecutor(AgentSettings driverSettings) throws Exception {
    if (isInstalled || driverSettings.allowWrites) return;
    String directory = Files.createTempDirectory(Paths.get(SparkFiles.getRootDirectory()), "sandbox-")
      .toAbsolutePath()
      .toString();
    attachAgent(directory);
    AgentSettings settings = new AgentSettings();
    settings.directory = directory;
    settings.limitBytes = driverSettings.limitBytes;
    SandboxSetup.installHooks(settings, LIMIT_FAILURE::complete);
    isInstalled = true;
  }
}
