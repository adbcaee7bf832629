package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.jdk.SpinHint;
import dev.treadle.testing.ChildJvm;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Exchanger;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import org.junit.jupiter.api.Test;

class SpinAdviceIT {
    @Test
    void theJdksQueuesAreToldNotToSpinForAPartnerOnTheSameP() throws Exception {
        var agent = ChildJvm.agent().flags("-Dtreadle.maxProcs=1", "-XX:ActiveProcessorCount=2");
        assertThat(agent.run(Partners.class).successfulOut().lines()).containsExactly("queue parks", "exchanger parks");
    }

    static final class Partners {
        static void main() throws Exception {
            Thread.startVirtualThread(() -> {}).join();
            var queue = new SynchronousQueue<Integer>();
            meet("queue", queue::take, () -> {
                queue.put(1);
                return 1;
            });
            var exchanger = new Exchanger<Integer>();
            meet("exchanger", () -> exchanger.exchange(1), () -> exchanger.exchange(2));
        }

        private static void meet(String name, Callable<Integer> one, Callable<Integer> other) throws Exception {
            var answers = new CopyOnWriteArraySet<Boolean>();
            var advice = new SpinAdvice();
            SpinHint.answerWith(() -> {
                boolean parks = advice.getAsBoolean();
                answers.add(parks);
                return parks;
            });
            try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
                threads.submit(() -> {
                            var _ = threads.submit(other);
                            return one.call();
                        })
                        .get();
            }
            IO.println(name + (answers.contains(true) ? " parks" : " spins"));
        }
    }
}
