package dev.treadle.internal.agent;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.internal.boot.Preloading;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.IncidentOptions;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.control.ControlService;
import dev.treadle.internal.diag.metrics.SchedulerAsPool;
import dev.treadle.internal.incident.IncidentWatcher;
import dev.treadle.internal.jdk.Adoption;
import dev.treadle.internal.jdk.ClassArchives;
import dev.treadle.internal.jdk.FirstVirtualThread;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkMonitoring;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.MBeanServerHook;
import dev.treadle.internal.jdk.SocketIdentity;
import dev.treadle.internal.jdk.SpinHint;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.os.KernelPoller;
import dev.treadle.internal.sched.LiveSchedulers;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * What {@code -javaagent:treadle.jar} does. Before {@code main} it only patches classes. The scheduler starts with the
 * program's first virtual thread, since the JDK then reads properties that {@code main} may still want to set.
 */
final class Agent {
    private static final String LAUNCHER = "dev.treadle.internal.launch.Launcher ";
    private static final String COMMANDS = "dev.treadle.internal.launch.Main";

    /** The flag may come twice, as from both {@code JAVA_TOOL_OPTIONS} and the command line. */
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    /** Several threads may each be creating the first virtual thread, and fail alike. */
    private final AtomicBoolean gaveUp = new AtomicBoolean();

    private final Settings settings = Settings.readProperties();
    private final boolean launched = JdkProperties.command().startsWith(LAUNCHER);

    private Agent() {}

    static void start(@Nullable String arguments, Instrumentation instrumentation) {
        if (STARTED.getAndSet(true) || runsCommand()) return;
        var agent = new Agent();
        try {
            agent.install(arguments, instrumentation);
        } catch (RuntimeException | LinkageError e) {
            agent.giveUp(e); // Out of premain it would abort the JVM, and bury the message in a crash report.
        }
    }

    /**
     * Tells whether this JVM is {@code java -jar treadle.jar}. In a container it inherits the program's flags, and it must not
     * pass for a second program, or write over the first one's trace.
     */
    private static boolean runsCommand() {
        String jar = System.getProperty("java.class.path", "");
        if (jar.isEmpty() || !JdkProperties.command().startsWith(jar)) return false;
        try (var file = new JarFile(jar, false)) {
            Manifest manifest = file.getManifest();
            return manifest != null
                    && COMMANDS.equals(manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS));
        } catch (IOException notAJar) {
            return false;
        }
    }

    private void install(@Nullable String arguments, Instrumentation instrumentation) {
        if (!settings.enabled()) {
            // Treadle's own main class needs the JDK's launcher code all the same.
            if (launched) JavaBase.open(JavaLangAccess.privateLookup(instrumentation));
            return;
        }
        settings.validateUnderAgent();
        if (arguments != null && !arguments.isBlank()) {
            throw new IllegalArgumentException("The agent takes no arguments, but was given " + Text.inert(arguments)
                    + ". Give settings as -Dtreadle.NAME=VALUE.");
        }
        Preloading.readAhead();
        JavaBase.open(JavaLangAccess.privateLookup(instrumentation));
        JdkPatches.defineHooks();
        instrumentation.addTransformer(new Transformer(instrumentation), true);
        if (ClassArchives.isTraining()) {
            StandardError.warn("this run writes a class archive, so its virtual threads stay with the JDK's scheduler."
                    + " Runs that use the archive get Treadle's.");
            return;
        }
        Throwable misfit = JdkPatches.installAgent(instrumentation, !settings.keepsJvmtiNotices());
        if (misfit != null) Capability.FAST_SWITCHES.warnLeftOut(misfit);
        var shortcuts = new ArrayList<>(SpinHint.patches());
        if (KernelPoller.exists() && !settings.portable().contains(Portable.POLLER))
            shortcuts.add(new SocketIdentity());
        JdkPatches.installIfFits(shortcuts);
        LiveSchedulers.setAdopting(new Schedulers.Default());
        // A trace covers the whole run, so its scheduler cannot wait for the first virtual thread.
        if (launched || !settings.traceFile().isEmpty()) adopt();
        else FirstVirtualThread.runBefore(new LateStart());
        if (gaveUp.get()) return;
        IncidentOptions incidents = settings.incidents();
        if (incidents != null) IncidentWatcher.start(incidents);
        ControlService.start(settings);
        JdkMonitoring.redirect(new SchedulerAsPool.Lazy());
        if (settings.registersMXBean()) registerMXBean();
    }

    private static void adopt() {
        Adoption.begin(Schedulers.defaultScheduler().adopter());
    }

    private static void registerMXBean() {
        try {
            MBeanServerHook.whenCreated(() -> {
                try {
                    Diagnostics.registerMXBean();
                } catch (RuntimeException | LinkageError e) {
                    Capability.MXBEAN.warnLeftOut(e); // The program only asked for the server.
                }
            });
        } catch (UnsupportedJvmException e) {
            Capability.MXBEAN.warnLeftOut(e);
        }
    }

    /** A mistake of the user's always ends the JVM. A JVM that does not fit goes on, unless Treadle is required. */
    private void giveUp(Throwable problem) {
        if (gaveUp.getAndSet(true)) return;
        boolean mistake = problem instanceof IllegalArgumentException;
        String message = String.valueOf((mistake ? problem : JavaBase.mismatch(problem)).getMessage());
        if (mistake || launched || !settings.warnsWhenUnsupported()) {
            StandardError.warn(message);
            // The caller may be a shutdown hook, or hold a lock that one needs.
            Runtime.getRuntime().halt(1);
        }
        StandardError.warn(message + " Going on without Treadle.");
    }

    private final class LateStart implements Runnable {
        @Override
        public void run() {
            try {
                if (!gaveUp.get()) adopt();
            } catch (RuntimeException | LinkageError e) {
                giveUp(e);
            }
        }
    }
}
