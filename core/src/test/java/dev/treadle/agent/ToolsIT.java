package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.StepRequest;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Running;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** No tool hangs or crashes a JVM whose virtual threads are blocked on a monitor and in {@code Object.wait}. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ToolsIT {
    @TempDir
    Path directory;

    /** Retransforms the classes that Treadle has patched, and one of the application. */
    public static final class OtherAgent {
        private OtherAgent() {}

        public static void premain(String arguments, Instrumentation instrumentation) throws Exception {
            Thread.startVirtualThread(() -> {}).join();
        }

        public static void agentmain(String arguments, Instrumentation instrumentation) throws Exception {
            instrumentation.addTransformer(new ClassFileTransformer() {}, true);
            for (int round = 0; round < 5; round++) {
                instrumentation.retransformClasses(
                        Class.forName("java.lang.VirtualThread"), Thread.class, Blocked.class);
            }
            Thread.startVirtualThread(() -> System.out.println("retransformed")).join();
        }
    }

    @Test
    void threadPrint() throws Exception {
        try (Running child = start(ChildJvm.agent())) {
            for (int round = 0; round < 3; round++) {
                assertThat(jcmd(child, "Thread.print", "-l")).contains("Full thread dump", "-M");
            }
            assertEndsWell(child);
        }
    }

    @Test
    void aSecondAgentAttachesAndRetransforms() throws Exception {
        attachOtherAgent(ChildJvm.agent());
    }

    @Test
    void anEarlierAgentHasStartedVirtualThreads() throws Exception {
        attachOtherAgent(ChildJvm.stock()
                .flags("-javaagent:" + Programs.agentJar(directory, OtherAgent.class))
                .flags("-javaagent:" + ChildJvm.treadleJar()));
    }

    private void attachOtherAgent(ChildJvm jvm) throws Exception {
        String jar = Programs.agentJar(directory, OtherAgent.class).toString();
        try (Running child = start(jvm.flags("-XX:+EnableDynamicAgentLoading"))) {
            var attached = com.sun.tools.attach.VirtualMachine.attach(
                    Long.toString(child.process().pid()));
            attached.loadAgent(jar);
            attached.detach();
            assertThat(child.out()).contains("retransformed");
            assertEndsWell(child);
        }
    }

    @Test
    void aFlightRecordingNamesTheVirtualThreads() throws Exception {
        Path file = directory.resolve("recording.jfr");
        try (Running child = start(ChildJvm.agent())) {
            jcmd(child, "JFR.start", "name=test", "settings=profile", "+jdk.ThreadSleep#threshold=0ms");
            do {
                jcmd(child, "JFR.dump", "name=test", "filename=" + file);
            } while (RecordingFile.readAllEvents(file).stream()
                    .noneMatch(event -> event.getEventType().getName().equals("jdk.ThreadSleep")
                            && event.getThread().isVirtual()
                            && event.getThread().getJavaName().equals("ticking")));
            jcmd(child, "JFR.stop", "name=test");
            assertEndsWell(child);
        }
    }

    @Test
    void aDebuggerBreaksAndStepsAcrossASleep() throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(candidate -> candidate.name().equals("com.sun.jdi.SocketListen"))
                .findFirst()
                .orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        String address = connector.startListening(arguments);
        try (Running child = ChildJvm.agent()
                .flags("-agentlib:jdwp=transport=dt_socket,suspend=n,address=" + address)
                .start(Blocked.class)) {
            VirtualMachine debugged = connector.accept(arguments);
            child.awaitOutput("ready");
            var requests = debugged.eventRequestManager();
            var tick = debugged.classesByName(Blocked.class.getName())
                    .getFirst()
                    .methodsByName("tick")
                    .getFirst();
            var stop = next(debugged, requests.createBreakpointRequest(tick.location()), BreakpointEvent.class);
            assertThat(stop.thread().isVirtual()).isTrue();
            for (int line = 1; line <= 2; line++) {
                var request = requests.createStepRequest(stop.thread(), StepRequest.STEP_LINE, StepRequest.STEP_OVER);
                StepEvent step = next(debugged, request, StepEvent.class);
                assertThat(step.thread().name()).isEqualTo("ticking");
                assertThat(step.location().lineNumber())
                        .isEqualTo(tick.location().lineNumber() + line);
                assertThat(step.thread().frame(0).visibleVariableByName("next")).isNotNull();
            }
            debugged.dispose();
            assertEndsWell(child);
        } finally {
            connector.stopListening(arguments);
        }
    }

    /** Runs the program until the request fires, which suspends every thread. */
    private static <T extends Event> T next(VirtualMachine debugged, EventRequest request, Class<T> kind)
            throws InterruptedException {
        request.enable();
        if (request instanceof StepRequest) debugged.resume();
        while (true) {
            for (Event event : debugged.eventQueue().remove()) {
                if (!kind.isInstance(event)) continue;
                debugged.eventRequestManager().deleteEventRequest(request);
                return kind.cast(event);
            }
        }
    }

    private static Running start(ChildJvm jvm) throws Exception {
        Running child = jvm.start(Blocked.class);
        child.awaitOutput("ready");
        return child;
    }

    private static String jcmd(Running child, String... words) throws Exception {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                Long.toString(child.process().pid())));
        command.addAll(List.of(words));
        try (var jcmd = new Running(new ProcessBuilder(command))) {
            return jcmd.await().successfulOut();
        }
    }

    private static void assertEndsWell(Running child) throws Exception {
        child.process().getOutputStream().close();
        assertThat(child.await().successfulOut()).contains("released on treadle");
    }
}
