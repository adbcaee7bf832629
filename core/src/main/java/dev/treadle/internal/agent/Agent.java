package dev.treadle.internal.agent;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.control.Services;
import dev.treadle.internal.diag.SchedulerAsPool;
import dev.treadle.internal.jdk.Adoption;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkMonitoring;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.sched.Schedulers;
import dev.treadle.internal.weave.WeavingPolicy;
import java.lang.instrument.Instrumentation;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** What {@code -javaagent:treadle.jar} does before {@code main}. */
final class Agent {
    private static final String LAUNCHER = "dev.treadle.internal.launch.Launcher ";

    /** The flag may come twice, as from both {@code JAVA_TOOL_OPTIONS} and the command line. */
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private Agent() {}

    static void start(@Nullable String arguments, Instrumentation instrumentation) {
        if (STARTED.getAndSet(true)) return;
        Settings settings = Settings.read();
        try {
            if (!settings.enabled()) {
                // Treadle's own main class needs the JDK's launcher code all the same.
                if (System.getProperty("sun.java.command", "").startsWith(LAUNCHER)) {
                    JavaBase.open(JavaLangAccess.privateLookup(instrumentation));
                }
                return;
            }
            settings.validate();
            if (arguments != null && !arguments.isBlank()) {
                throw new IllegalArgumentException("The agent takes no arguments, but was given "
                        + Text.inert(arguments) + ". Give settings as -Dtreadle.NAME=VALUE.");
            }
            install(settings, instrumentation);
        } catch (UnsupportedJvmException e) {
            if (settings.warnsWhenUnsupported()) StandardError.warn(e.getMessage() + " Going on without Treadle.");
            else exit(e);
        } catch (IllegalArgumentException e) {
            exit(e);
        }
    }

    private static void install(Settings settings, Instrumentation instrumentation) {
        JavaBase.open(JavaLangAccess.privateLookup(instrumentation));
        var transformer = new Transformer(instrumentation);
        // Before the scheduler starts the JVM's first virtual threads, which must not meet a half-patched class.
        JdkPatches.install(transformer);
        Adoption.begin(Schedulers.defaultScheduler().adopter());
        if (settings.weaves()) transformer.weave(new WeavingPolicy(settings));
        Services.start(settings);
        JdkMonitoring.redirect(new SchedulerAsPool.Lazy());
        if (settings.registersMXBean()) Diagnostics.registerMXBean();
    }

    /** An exception out of {@code premain} would abort the JVM, and bury the message in a crash report. */
    private static void exit(RuntimeException problem) {
        StandardError.warn(String.valueOf(problem.getMessage()));
        System.exit(1);
    }
}
