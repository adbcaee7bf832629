package dev.treadle.compat;

import io.smallrye.common.annotation.RunOnVirtualThread;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import java.util.concurrent.ForkJoinPool;

/** Answers on virtual threads. */
@Path("/")
@RunOnVirtualThread
public class QuarkusService {
    @GET
    @Path("echo/{word}")
    public String echo(@PathParam("word") String word) throws InterruptedException {
        Thread.sleep(1);
        return word + " " + Thread.currentThread();
    }

    /** Quarkus names its own in a property, at the start of {@code main}. */
    @GET
    @Path("factory")
    public String commonPoolFactory() {
        return ForkJoinPool.commonPool().getFactory().getClass().getSimpleName();
    }
}
