package dev.treadle.stress;

import dev.treadle.Channel;
import dev.treadle.ChannelClosedException;
import dev.treadle.Context;
import dev.treadle.Select;
import dev.treadle.sync.WeightedSemaphore;
import java.util.ArrayList;
import java.util.List;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each outcome of racing calls must be one that the same calls give in some order. */
public class LinearizabilityTest {
    @BeforeAll
    static void linkOutsideTheModel() {
        var _ = new Channels().selectReceive();
        new Contexts().cancel(1);
    }

    @Test
    void c1c3c6ChannelsAndSelect() {
        Effort.modelChecking(3).check(Channels.class);
    }

    @Test
    void semaphores() {
        Effort.modelChecking(2).check(Semaphores.class);
    }

    @Test
    void k2Contexts() {
        Effort.modelChecking(2).check(Contexts.class);
    }

    public static final class Channels {
        private final Channel<Integer> first = Channel.buffered(2);
        private final Channel<Integer> second = Channel.buffered(1);

        @Operation
        public String send(int value) {
            try {
                return "" + first.trySend(value);
            } catch (ChannelClosedException e) {
                return "closed";
            }
        }

        @Operation
        public boolean sendToSecond(int value) {
            return second.trySend(value);
        }

        @Operation
        public String receive() {
            return first.tryReceive().toString();
        }

        @Operation
        public String selectReceive() {
            Channel<Integer> never = Channel.unbuffered();
            return Select.select(
                    never.onReceive(_ -> "impossible"),
                    second.onReceive(String::valueOf),
                    Select.onDefault(() -> "none"));
        }

        @Operation
        public boolean close() {
            return first.tryClose();
        }

        @Operation
        public int size() {
            return first.size();
        }
    }

    @Param(name = "weight", gen = IntGen.class, conf = "1:3")
    public static final class Semaphores {
        private final WeightedSemaphore semaphore = new WeightedSemaphore(4);

        @Operation
        public boolean acquire(@Param(name = "weight") int weight) {
            return semaphore.tryAcquire(weight);
        }

        @Operation
        public boolean release(@Param(name = "weight") int weight) {
            try {
                semaphore.release(weight);
                return true;
            } catch (IllegalStateException e) {
                return false;
            }
        }
    }

    /** A cancellation reaches one node at a time, so only what the leaf shows can be atomic. */
    @Param(name = "level", gen = IntGen.class, conf = "0:2")
    public static final class Contexts {
        private final List<Context.Cancellable> chain = new ArrayList<>();

        public Contexts() {
            chain.add(Context.background().withCancel());
            for (int i = 0; i < 2; i++) chain.add(chain.getLast().withCancel());
        }

        @Operation
        public void cancel(@Param(name = "level") int level) {
            chain.get(level).cancel();
        }

        @Operation
        public boolean isCancelled() {
            return chain.getLast().isCancelled();
        }

        @Operation
        public boolean isDone() {
            return chain.getLast().done().isClosed();
        }
    }
}
