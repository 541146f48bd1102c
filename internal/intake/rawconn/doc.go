// Package rawconn reads and writes a socket without telling the Go scheduler of each system call.
//
// Told of one, an idle scheduler wakes its monitor thread, and a paced stream pays for that with every frame. Leaving
// it out is safe because Go's sockets never block.
package rawconn
