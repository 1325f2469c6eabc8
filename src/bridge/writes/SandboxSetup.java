package inputformat.bridge.writes;

import inputformat.bridge.driver.DriverRunner;
import inputformat.bridge.driver.DriverS3aCredentials;
import inputformat.bridge.driver.SiteConfiguration;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.protocol.AgentSettings;
import inputformat.bridge.protocol.Failure;
import inputformat.instrument.HookDispatcher;
import inputformat.instrument.HookGroup;
import inputformat.sandbox.Sandbox;
import java.io.File;
import java.lang.instrument.UnmodifiableClassException;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;

/** Installs this JVM's hooks. The installation must succeed before any of the user's code is loaded. */
public final class SandboxSetup {

  private SandboxSetup() {}

  /** `onLimitExceeded` is called with a failure on a monitor thread, and must stop the user's code. */
  public static void installHooks(AgentSettings settings, Consumer<Failure> onLimitExceeded)
    throws UnmodifiableClassException, ClassNotFoundException {
    Map<HookGroup, HookDispatcher.HookHandler> handlers = new EnumMap<>(HookGroup.class);
    if (!settings.allowWrites) {
      handlers.putAll(
        Sandbox.createHandlers(settings.directory, settings.limitBytes, error -> {
          Failure failure = FailureFactory.fromThrowable(error);
          failure.message = error.getMessage();
          failure.kind = "stopped";
          onLimitExceeded.accept(failure);
        })
      );
      handlers.put(HookGroup.HADOOP_LOCAL, new HadoopLocalFileHandler());
      handlers.put(HookGroup.HADOOP_REMOTE, new RemoteFileHandler());
    }
    if (settings.isDriver) {
      handlers.put(HookGroup.SUBMISSION, call -> DriverRunner.currentRunner.handleSubmission(call));
      handlers.put(HookGroup.CONFIGURATION, SiteConfiguration::handleCall);
      handlers.put(HookGroup.S3A_CLIENT, DriverS3aCredentials::handleCall);
    }
    String cacheDirectory = settings.hookCacheDirectory;
    HookDispatcher.installHooks(handlers, cacheDirectory == null ? null : new File(cacheDirectory));
  }
}
