package dev.treadle.cli.profile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.ProfileRecording;
import dev.treadle.testing.ChildJvm;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** What the CPU and wall profiles charge, in a program with more busy goroutines than Ps and a crowd that waits. */
class ProfilesIT {
    @Test
    void cpuHasOnlyWhatComputesAndWallHasTheWaitsToo() throws Exception {
        ChildJvm jvm = ChildJvm.agent().flags("-ea", "-Dtreadle.maxProcs=1", "-Dtreadle.control=false");
        assertThat(jvm.run(Subject.class).successfulOut()).endsWith("checked\n");
    }

    static final class Subject {
        private static final int WAITERS = 500;
        private static final int DEPTH = 100;
        private static final Semaphore NEVER = new Semaphore(0);
        private static volatile long sink;

        public static void main(String[] args) throws Exception {
            for (int i = 0; i < WAITERS; i++) Thread.startVirtualThread(Subject::idle);
            while (NEVER.getQueueLength() < WAITERS) Thread.sleep(1);
            for (int i = 0; i < 3; i++) Thread.startVirtualThread(() -> descend(DEPTH));

            Profile cpu = record(Diagnostics.startCpuProfile(), profile -> total(profile, "compute") > 200_000_000);
            assertThat(cpu.type()).isEqualTo("cpu");
            assertThat(total(cpu, "idle")).isZero();
            assertThat(stacks(cpu, "compute"))
                    .allMatch(stack -> stack.size() > DEPTH && !stack.contains("treadle.truncated"));

            Profile wall = record(
                    Diagnostics.startWallProfile(),
                    profile -> profile.durationNanos() > 1_000_000_000
                            && total(profile, "idle") > profile.durationNanos() * WAITERS / 2
                            && total(profile, "[runnable") > 0
                            && total(profile, "[running") > 0);
            assertThat(stacks(wall, "idle")).allMatch(stack -> stack.getFirst().startsWith("[Semaphore.acquire"));
            assertThat(total(wall, "idle")).isLessThan(wall.durationNanos() * WAITERS * 3);
            System.out.println("checked");
        }

        /** Records until the profile is enough, and returns what it has once it is closed. */
        private static Profile record(ProfileRecording recording, Predicate<Profile> enough) throws Exception {
            try (recording) {
                do Thread.sleep(400);
                while (!enough.test(read(recording)));
            }
            return read(recording);
        }

        private static Profile read(ProfileRecording recording) throws IOException {
            var bytes = new ByteArrayOutputStream();
            recording.writeTo(bytes);
            return Profile.read(new ByteArrayInputStream(bytes.toByteArray()));
        }

        private static long total(Profile profile, String name) {
            return profile.samples().stream()
                    .filter(sample -> has(sample.stack(), name))
                    .mapToLong(Profile.Sample::value)
                    .sum();
        }

        private static List<List<String>> stacks(Profile profile, String name) {
            List<List<String>> found = profile.samples().stream()
                    .map(Profile.Sample::stack)
                    .filter(stack -> has(stack, name))
                    .toList();
            assertThat(found).isNotEmpty();
            return found;
        }

        private static boolean has(List<String> stack, String name) {
            return stack.stream().anyMatch(frame -> frame.endsWith("$Subject." + name) || frame.startsWith(name));
        }

        private static void idle() {
            NEVER.acquireUninterruptibly();
        }

        private static void descend(int depth) {
            if (depth > 0) descend(depth - 1);
            else compute();
        }

        private static void compute() {
            while (sink != -1) sink = (sink * 31 + 7) >>> 1;
        }
    }
}
