// A racing car from above, nose to the right, in its seat's colour. It is 48 long and 22 wide.
export function CarShape() {
  return (
    <g>
      <rect x="-21" y="-7" width="46" height="19" rx="8" fill="#0004" />
      <path d="M-14-8V8M12-8 9 0l3 8" fill="none" stroke="#11141a" stroke-width="1.5" />
      <g fill="#0d0f14" stroke="#697183" stroke-width=".5">
        <rect x="-19" y="-11" width="10" height="5.5" rx="1.8" />
        <rect x="-19" y="5.5" width="10" height="5.5" rx="1.8" />
        <rect x="8" y="-10.5" width="8.5" height="4.5" rx="1.6" />
        <rect x="8" y="6" width="8.5" height="4.5" rx="1.6" />
      </g>
      <g fill="var(--seat)" stroke="#0006" stroke-width=".5">
        <path d="M18.5-9.5h3L24-3v6l-2.5 6.5h-3z" />
        <path d="M-21-3.5l11-2Q-7-9 0-8.5q5 0 6 4L23-2q2 2 0 4L6 4.5q-1 4-6 4Q-7 9-10 5.5l-11-2z" />
        <rect x="-24" y="-8" width="5" height="16" rx="1" />
      </g>
      <path d="M-19 0H22M-21.5-7V7" stroke="#fffd" stroke-width="1" />
      <ellipse cx="0" rx="5" ry="3" fill="#11141a" />
      <circle cx="-1" r="2.3" fill="#fff" />
    </g>
  );
}

export function CarPicture() {
  return (
    <svg class="car-picture" viewBox="-25 -12 51 25" aria-hidden="true">
      <CarShape />
    </svg>
  );
}
