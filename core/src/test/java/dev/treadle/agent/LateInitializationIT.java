package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.SchedulerMXBean;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.logging.LogManager;
import java.util.regex.Pattern;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The agent initializes none of the JDK's classes that a program may still want to configure. */
@EnabledOnOs(OS.LINUX)
class LateInitializationIT {
    private static final Pattern INITIALIZED =
            Pattern.compile("Initializing '((?:java|javax|jdk|sun|com/sun)/[^'+]*)' ");

    private static final Pattern READS_CONFIGURATION =
            Pattern.compile("java/lang/(System.getPropert(y|ies)|Boolean.getBoolean|Integer.getInteger|Long.getLong)"
                    + "|java/security/Security.getProperty|sun/net/NetProperties.*|.*/BootLoader.loadLibrary");

    /** What the control socket's file and native calls need. docs/agent.md lists the properties that they fix. */
    private static final String FOR_THE_SOCKET =
            "java/nio/file/FileSystems.DefaultFileSystemHolder|java/util/Arrays.LegacyMergeSort|jdk/internal/foreign/.*";

    /** For Go's variables, for timeouts, and for the portable probe's CPU times. */
    private static final String FOR_THE_SCHEDULER =
            "java/lang/ProcessImpl|java/lang/VirtualThread.DelayedTaskSchedulers|sun/management/VMManagementImpl";

    @TempDir
    Path directory;

    /** Makes the JVM that is compared load what any agent needs. */
    public static final class IdleAgent {
        private IdleAgent() {}

        public static void premain(String arguments, Instrumentation instrumentation) {
            var _ = Test.class.getName(); // From a jar.
        }
    }

    /** Takes what to do, and the directory in which to await a control socket, if any. */
    static final class Program {
        private static volatile boolean done;

        static void main(String[] args) throws Exception {
            if (args[0].equals("server")) ManagementFactory.getPlatformMBeanServer();
            if (args[0].equals("busy")) {
                // On one P, the sleeper ends only if the loop is preempted.
                Thread.startVirtualThread(() -> {
                    while (!done) Thread.onSpinWait();
                });
                Programs.onVirtualThread(() -> {
                    Thread.sleep(20);
                    done = true;
                    return true;
                });
            }
            if (args.length > 1) Programs.awaitSocket(args[1]);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "idle, treadle.jmx",
        "idle, treadle.creators",
        "server, treadle.jmx",
        "busy, treadle.jmx",
        "busy, treadle.portable"
    })
    void noConfigurableClassIsInitializedThatTheStockJdkLeavesAlone(String work, String setting) throws Exception {
        ChildJvm stock = ChildJvm.stock()
                .flags("-javaagent:" + Programs.agentJar(directory, IdleAgent.class))
                .flags("-Djdk.virtualThreadScheduler.parallelism=2"); // It does not preempt.
        ChildJvm agent = ChildJvm.agent().flags("-D" + setting, "-Dtreadle.maxProcs=1", controlDirectory());
        Set<String> extra = initialized(agent, "agent.log", work, directory.toString());
        extra.removeAll(initialized(stock, "stock.log", work));
        assertThat(extra).contains("java/lang/classfile/ClassTransform"); // The logs were understood.
        String needed = !work.equals("busy") ? FOR_THE_SOCKET : FOR_THE_SOCKET + "|" + FOR_THE_SCHEDULER;
        extra.removeIf(name -> name.matches(needed) || !readsConfiguration(name));
        assertThat(extra).isEmpty();
    }

    public static final class OwnLogManager extends LogManager {}

    static final class SetsProperties {
        static void main(String[] control) throws Exception {
            Programs.awaitSocket(control[0]);
            System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "20");
            IO.println(Programs.onVirtualThread(Programs::scheduler));
            IO.println(ForkJoinPool.getCommonPoolParallelism());

            System.setProperty("java.net.preferIPv4Stack", "true");
            try (var _ = DatagramChannel.open(StandardProtocolFamily.INET6)) {
                IO.println("IPv6");
            } catch (UnsupportedOperationException e) {
                IO.println("IPv4");
            }

            System.setProperty("java.util.logging.manager", OwnLogManager.class.getName());
            IO.println(LogManager.getLogManager().getClass().getSimpleName());
            var bean = new ObjectName(SchedulerMXBean.OBJECT_NAME);
            IO.println(ManagementFactory.getPlatformMBeanServer().isRegistered(bean));
        }
    }

    @Test
    void propertiesThatMainSetsTakeEffect() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Dtreadle.jmx", controlDirectory())
                        .run(SetsProperties.class, directory.toString()))
                .isEqualTo(new Result(0, "treadle\n20\nIPv4\nOwnLogManager\ntrue\n", ""));
    }

    static final class RegistersToo {
        static void main() throws Exception {
            Diagnostics.registerMXBean().close();
            var bean = new ObjectName(SchedulerMXBean.OBJECT_NAME);
            IO.print(ManagementFactory.getPlatformMBeanServer().getAttribute(bean, "MaxProcs"));
        }
    }

    @Test
    void theSettingAndTheProgramMayBothRegisterTheMXBean() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Dtreadle.jmx", "-Dtreadle.maxProcs=3")
                        .run(RegistersToo.class))
                .isEqualTo(new Result(0, "3", ""));
    }

    /** Eight interrupted threads each create the first virtual thread. */
    static final class Race {
        static void main() throws Exception {
            var ready = new CountDownLatch(8);
            List<FutureTask<String>> results = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                results.add(new FutureTask<>(() -> {
                    ready.countDown();
                    ready.await();
                    Thread.currentThread().interrupt();
                    var scheduler = new FutureTask<>(Programs::scheduler);
                    Thread.startVirtualThread(scheduler);
                    return Thread.interrupted() + " " + scheduler.get();
                }));
                Thread.ofPlatform().start(results.getLast());
            }
            for (FutureTask<String> result : results) IO.println(result.get());
        }
    }

    @Test
    void threadsThatRaceToBeFirstAreAllAdoptedAndKeepTheirInterrupts() throws Exception {
        assertThat(ChildJvm.agent().run(Race.class).successfulOut()).isEqualTo("true treadle\n".repeat(8));
    }

    /** As {@code jcmd Thread.vthread_pollers} does. */
    static final class PollersFirst {
        static void main() throws Exception {
            Class.forName("sun.nio.ch.Poller");
            IO.print(Programs.onVirtualThread(Programs::scheduler));
        }
    }

    @Test
    void theJdksPollersMayCreateTheFirstVirtualThread() throws Exception {
        assertThat(ChildJvm.agent().run(PollersFirst.class)).isEqualTo(new Result(0, "treadle", ""));
    }

    private String controlDirectory() {
        return "-Dtreadle.control.dir=" + directory;
    }

    private Set<String> initialized(ChildJvm jvm, String logName, String... args) throws Exception {
        Path log = directory.resolve(logName);
        var _ = jvm.flags("-Xlog:class+init=info:file=" + log)
                .run(Program.class, args)
                .successfulOut();
        var names = new TreeSet<String>();
        INITIALIZED.matcher(Files.readString(log)).results().forEach(match -> names.add(match.group(1)));
        return names;
    }

    private static boolean readsConfiguration(String className) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(className + ".class")) {
            if (in == null) return false; // It was generated.
            for (PoolEntry entry : ClassFile.of().parse(in.readAllBytes()).constantPool()) {
                if (entry instanceof MemberRefEntry member
                        && READS_CONFIGURATION
                                .matcher(member.owner().asInternalName() + "." + member.name())
                                .matches()) return true;
            }
            return false;
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
